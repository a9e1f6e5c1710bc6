// Three consumers wait on a condition variable for one slow producer.
#include "work.h"

#include <condition_variable>
#include <functional>
#include <mutex>
#include <queue>
#include <thread>
#include <vector>

template <typename Item> struct Channel {
    std::mutex lock;
    std::condition_variable filled;
    std::queue<Item> items;

    APART void push(Item item)
    {
        std::lock_guard<std::mutex> guard(lock);
        items.push(item);
        filled.notify_one();
    }

    APART Item pop()
    {
        std::unique_lock<std::mutex> guard(lock);
        filled.wait(guard, [this] { return !items.empty(); });
        Item item = items.front();
        items.pop();
        return item;
    }
};

static Channel<std::pair<int, long>> jobs;

template <typename Item> APART Item parse_job(int number)
{
    WORK(0.02);
    return {number, 0};
}

static void produce()
{
    for (int i = 12; i > 0; i--)
        jobs.push(parse_job<std::pair<int, long>>(i));
    for (int i = 0; i < 3; i++)
        jobs.push({0, 0});
}

static void consume()
{
    while (jobs.pop().first)
        WORK(0.001);
}

int main()
{
    std::vector<std::thread> threads;
    for (const std::function<void()> body : {consume, consume, consume, produce})
        threads.emplace_back(body);
    for (std::thread &thread : threads)
        thread.join();
}
