/* Against a stand-in for the kernel, whose events are pipes into which a test writes its counts. */
#include "replayed_pmus.h"

#include "base/array.h"
#include "machine/event_set.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <math.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>

enum {
    HARDWARE_COUNTERS = 3
};

static struct kernel {
    bool forbids_kernel, forbids_all;
    uint32_t broken_type;
    size_t count;
    struct opened {
        int cpu, ends[2];
        unsigned members;
    } events[32];
} kernel;

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
long syscall(long number, ...)
{
    assert_int_equal(number, SYS_perf_event_open);
    va_list arguments;
    va_start(arguments, number);
    const struct perf_event_attr *attributes = va_arg(arguments, void *);
    (void)va_arg(arguments, pid_t);
    int cpu = va_arg(arguments, int);
    int leader = va_arg(arguments, int);
    va_end(arguments);
    errno = EACCES;
    if (kernel.forbids_all || (kernel.forbids_kernel && !attributes->exclude_kernel))
        return -1;
    errno = EINVAL;
    if (kernel.broken_type && attributes->type == kernel.broken_type)
        return -1;
    for (struct opened *other = kernel.events; other < kernel.events + kernel.count; other++)
        if (other->ends[0] == leader && ++other->members == HARDWARE_COUNTERS)
            return other->members--, -1;
    struct opened *event = &kernel.events[kernel.count++];
    event->cpu = cpu;
    assert_int_equal(pipe2(event->ends, O_NONBLOCK), 0);
    return event->ends[0];
}

/* The next reading of the group that an event leads: members, enabled, running, counts. */
#define COUNT(event, ...)                                                      \
    assert_true(write(kernel.events[event].ends[1], (uint64_t[]){__VA_ARGS__}, \
                      sizeof((uint64_t[]){__VA_ARGS__})) > 0)

static struct named_event events[8];
static struct reading readings[8];
static struct event_set *set;

static void open_set(const char *list, struct event_target target)
{
    size_t count = 0;
    char copy[256];
    snprintf(copy, sizeof copy, "%s", list);
    for (char *rest = copy, *name; (name = strsep(&rest, " "));)
        assert_true(event_resolve(name, &events[count++], &(struct error){0}));
    set = event_set_open(events, count, target);
}

static double value(size_t event)
{
    return reading_value(&events[event], readings[event]);
}

static int enter(void **state)
{
    kernel = (struct kernel){0};
    return scratch_enter(state) || setenv("RUBATO_SYSROOT", ".", 1);
}

static int leave(void **state)
{
    event_set_close(set);
    for (size_t i = 0; i < kernel.count; i++)
        close(kernel.events[i].ends[1]);
    return scratch_leave(state);
}

static const struct event_target OWN_THREAD = {SCOPE_THREAD};
#define FIVE "cycles instructions branches branch-misses cache-misses"

TEST(test_multiplexed_events_are_scaled_and_marked)
{
    open_set(FIVE, OWN_THREAD);
    assert_int_equal(event_set_turns(set), 2);
    COUNT(0, 3, 1000000, 1000000, 10, 20, 30);
    COUNT(3, 2, 1000000, 250000, 40, 50);
    event_set_read(set, readings);
    assert_near(value(2), 30, 0);
    assert_false(reading_is_scaled(readings[2]));
    assert_near(value(4), 200, 0);
    assert_true(reading_is_scaled(readings[4]));
}

TEST(test_an_event_that_never_ran_is_unknown_but_one_whose_task_slept_is_0)
{
    open_set(FIVE, OWN_THREAD);
    COUNT(0, 3, 0, 0, 0, 0, 0);
    COUNT(3, 2, 1000000, 0, 0, 0);
    event_set_read(set, readings);
    assert_near(value(0), 0, 0);
    assert_true(isnan(value(3)));
}

TEST(test_out_of_its_turn_an_event_is_unknown)
{
    open_set(FIVE, OWN_THREAD);
    event_set_take_turn(set, 1);
    COUNT(0, 3, 0, 0, 0, 0, 0);
    COUNT(3, 2, 500, 500, 40, 50);
    event_set_read(set, readings);
    assert_true(isnan(value(0)));
    assert_near(value(3), 40, 0);
}

TEST(test_a_counter_is_left_for_the_watchdog)
{
    replay("../proc/sys/kernel/nmi_watchdog", "1\n");
    open_set(FIVE, OWN_THREAD);
    assert_int_equal(event_set_turns(set), 3);
    assert_int_equal(fcntl(kernel.events[1].ends[0], F_GETFD), -1);
}

TEST(test_hybrid_cores_add_up_and_an_event_of_one_kind_is_marked)
{
    replay_hybrid();
    open_set("instructions slots", OWN_THREAD);
    COUNT(0, 1, 1000000, 750000, 300);
    COUNT(1, 1, 1000000, 250000, 200);
    COUNT(2, 1, 1000000, 250000, 800);
    event_set_read(set, readings);
    assert_near(value(0), 500, 0);
    assert_false(reading_is_scaled(readings[0]));
    assert_true(reading_is_scaled(readings[1]));
}

TEST(test_time_on_other_cpus_is_not_taken_for_multiplexing)
{
    open_set("cycles", (struct event_target){SCOPE_THREAD, .on_one_cpu = true, .cpu = 5});
    COUNT(0, 1, 1000000, 200000, 0);
    COUNT(1, 1, 1000000, 100000, 70);
    event_set_read(set, readings);
    assert_near(value(0), 140, 0);
}

TEST(test_uncore_events_add_up_over_boxes_and_sockets)
{
    replay_channels();
    open_set("uncore_imc/cas_count_read/", OWN_THREAD);
    assert_int_equal(kernel.count, 4);
    for (size_t i = 0; i < 4; i++)
        COUNT(i, 1, 1000, 1000, i + 1);
    event_set_read(set, readings);
    assert_near(value(0), 640, 0);
}

TEST(test_a_cpu_has_the_boxes_of_its_own_socket)
{
    replay_channels();
    open_set("uncore_imc/cas_count_read/", (struct event_target){SCOPE_CPU, .cpu = 9});
    assert_int_equal(kernel.count, 2);
    assert_int_equal(kernel.events[0].cpu, 8);
    assert_int_equal(kernel.events[1].cpu, 8);
}

TEST(test_a_refused_box_refuses_the_event)
{
    replay_channels();
    kernel.broken_type = 21;
    open_set("uncore_imc/cas_count_read/ cycles", OWN_THREAD);
    assert_non_null(event_set_refusal(set, 0));
    assert_null(event_set_refusal(set, 1));
}

TEST(test_what_happens_in_the_kernel_is_never_counted_in_user_mode_alone)
{
    kernel.forbids_kernel = true;
    open_set("cycles cs cs:u", (struct event_target){SCOPE_THREAD, .on_one_cpu = true});
    assert_true(event_set_is_user_only(set, 0));
    assert_non_null(strstr(event_set_refusal(set, 1), "perf_event_paranoid 1"));
    assert_non_null(strstr(event_set_refusal(set, 2), "would always count 0"));
}

TEST(test_without_perf_the_kernels_accounts_serve)
{
    enum {
        PAGES = 500
    };
    kernel.forbids_all = true;
    const struct event_target targets[] = {
        OWN_THREAD, {SCOPE_THREAD, getpid()}, {SCOPE_PROCESS}, {SCOPE_PROCESS, getpid()}};
    for (size_t i = 0; i < COUNT_OF(targets); i++) {
        event_set_close(i ? set : NULL);
        open_set("page-faults context-switches task-clock cycles", targets[i]);
        for (int page = 0; page < PAGES; page++) {
            volatile char *memory = mmap(NULL, 1, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
            *memory = 1;
            munmap((void *)memory, 1);
            if (page % 50 == 0)
                usleep(1000);
        }
        event_set_read(set, readings);
        assert_in_range((uint64_t)value(0), PAGES, 1.2 * PAGES);
        assert_true(value(1) >= 5);
        assert_true(value(2) > 0 && value(2) < 5);
        assert_true(isnan(value(3)));
    }
}

TEST(test_the_child_of_a_fork_counts_nothing)
{
    open_set("page-faults", OWN_THREAD);
    pid_t child = fork();
    event_set_read(set, readings);
    if (!child)
        _exit(reading_is_counted(readings[0]));
    int status;
    waitpid(child, &status, 0);
    assert_int_equal(status, 0);
    assert_true(reading_is_counted(readings[0]));
}

#define kernel_test(name) cmocka_unit_test_setup_teardown(name, enter, leave)

int main(void)
{
    const struct CMUnitTest tests[] = {
        kernel_test(test_multiplexed_events_are_scaled_and_marked),
        kernel_test(test_an_event_that_never_ran_is_unknown_but_one_whose_task_slept_is_0),
        kernel_test(test_out_of_its_turn_an_event_is_unknown),
        kernel_test(test_a_counter_is_left_for_the_watchdog),
        kernel_test(test_hybrid_cores_add_up_and_an_event_of_one_kind_is_marked),
        kernel_test(test_time_on_other_cpus_is_not_taken_for_multiplexing),
        kernel_test(test_uncore_events_add_up_over_boxes_and_sockets),
        kernel_test(test_a_cpu_has_the_boxes_of_its_own_socket),
        kernel_test(test_a_refused_box_refuses_the_event),
        kernel_test(test_what_happens_in_the_kernel_is_never_counted_in_user_mode_alone),
        kernel_test(test_without_perf_the_kernels_accounts_serve),
        kernel_test(test_the_child_of_a_fork_counts_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
