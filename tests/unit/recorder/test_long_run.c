/* A day of a LAMMPS-like loop through the real taps. Each test goes on from the last. */
#include "simulated_host.h"

#include "base/classes.h"
#include "format/recording.h"
#include "machine/variables.h"
#include "recorder/recorder.h"
#include "recorder/tap.h"

#include <ftw.h>
#include <sys/stat.h>

static const nanoseconds HOUR = 3600 * SECOND;
static const nanoseconds DISTURBANCE = 5 * SECOND;

/* A step is 30 calls and the 30 computations before them. A few take most of its time. */
enum {
    CALLS = 30,
    MESSAGE_BYTES = 20000,
    MEGABYTE = 1000000,
};
static const uint64_t COMPUTING_PERMILLE[CALLS] = {[0] = 620, [9] = 200, [18] = 30, [27] = 25};
static const uint64_t CALLING_PERMILLE[CALLS] = {[1] = 35, [10] = 25, [19] = 12};

static char directory[] = "/tmp/long-run-XXXXXX";
static struct call calls[CALLS];
static uint64_t steps, bytes_sent;
static uint64_t other_executions = 1; /* the thread's start */
static nanoseconds disturbed_from;

/* Before the recorder's own, which reads the variables. */
__attribute__((constructor(101))) static void choose_output(void)
{
    setenv(OUTPUT_VARIABLE, mkdtemp(directory), true);
    unsetenv(OFF_VARIABLE);
}

/* Daemons take a little of the CPU, and a disturbance half of it. */
static void spend(uint64_t permille, nanoseconds step)
{
    nanoseconds time = run_for_about(greater(permille, 1) * step / 1000);
    bool disturbed = disturbed_from && host_elapsed() - disturbed_from < DISTURBANCE;
    host.queued += disturbed ? time : random_below(&host.seed, time / 250);
}

__attribute__((noinline)) static void call(size_t which, nanoseconds step)
{
    struct lane *lane = tap_enter(&calls[which], TAP_FRAME);
    spend(CALLING_PERMILLE[which], step);
    uint64_t bytes = MESSAGE_BYTES + random_below(&host.seed, MESSAGE_BYTES / 20);
    bytes_sent += bytes;
    tap_leave(lane, class_of(bytes, BYTE_CLASS_BITS), bytes, NULL, NULL);
}

static void run_until(nanoseconds end, nanoseconds step)
{
    for (; host_elapsed() < end; steps++) {
        for (size_t which = 0; which < CALLS; which++) {
            spend(COMPUTING_PERMILLE[which], step);
            call(which, step);
        }
    }
}

static uint64_t size_so_far;

static int add_size(const char *path, const struct stat *status, int type)
{
    (void)path;
    size_so_far += type == FTW_F ? (uint64_t)status->st_size : 0;
    return 0;
}

static uint64_t recording_size(void)
{
    recorder_flush(0);
    size_so_far = 0;
    ftw(directory, add_size, 1);
    print_message("%" PRIu64 " bytes after %" PRIu64 " s\n", size_so_far, host_elapsed() / SECOND);
    return size_so_far;
}

static struct stream read_stream(void)
{
    struct error error;
    struct stream stream;
    struct recording *recording = recording_open(directory, &error);
    assert_non_null(recording);
    recording_read(recording, BLOCK_PROCESS, 0, &stream);
    assert_int_equal(recording_damage(recording).blocks, 0);
    recording_close(recording);
    return stream;
}

static struct position_row last_position(void)
{
    struct stream stream = read_stream();
    struct position_row last = stream.tables.position.items[stream.tables.position.count - 1];
    stream_free(&stream);
    return last;
}

TEST(test_a_recording_grows_by_about_two_kilobytes_a_second_at_first)
{
    run_until(60 * SECOND, 10 * MILLISECOND);
    assert_in_range(recording_size() / 60, 1000, 2500);
}

TEST(test_an_hour_takes_at_most_two_megabytes)
{
    run_until(HOUR, 25 * MILLISECOND);
    assert_in_range(recording_size(), 0, 2 * MEGABYTE);
}

/* Longer steps keep the tests quick. Every fragment still occurs in every window. */
TEST(test_a_kill_would_lose_at_most_a_hundredth_of_a_long_run)
{
    double worst = 0;
    for (nanoseconds kill = HOUR; kill < 22 * HOUR; kill += random_below(&host.seed, HOUR)) {
        run_until(kill, 200 * MILLISECOND);
        struct stream stream = read_stream();
        double lost = 1 - (double)(stream.end_ns - BOOTED_FOR) / (double)host_elapsed();
        worst = lost > worst ? lost : worst;
        stream_free(&stream);
    }
    print_message("at worst %.2f%% lost\n", 100 * worst);
    assert_true(worst > 0 && worst < 0.01);
}

TEST(test_late_in_a_run_a_stuck_call_and_its_end_are_written_within_seconds)
{
    struct lane *lane = tap_enter(&calls[0], TAP_FRAME);
    for (nanoseconds until = host_elapsed() + 3 * SECOND; host_elapsed() < until;) {
        host.running += 50 * MILLISECOND;
        recorder_tick_if_due();
    }
    assert_true(last_position().for_us >= STUCK_US && last_position().inside);
    tap_leave(lane, 0, 0, NULL, NULL);
    other_executions += 2;
    run_until(host_elapsed() + 2 * SECOND, 200 * MILLISECOND);
    assert_true(last_position().for_us < STUCK_US);
}

TEST(test_late_in_a_run_a_disturbance_is_written_within_seconds)
{
    run_until(23 * HOUR + 7 * SECOND, 200 * MILLISECOND);
    disturbed_from = host_elapsed();
    run_until(disturbed_from + 2200 * MILLISECOND, 200 * MILLISECOND);
    struct stream stream = read_stream();
    assert_true(stream.end_ns - BOOTED_FOR > disturbed_from + SECOND);
    stream_free(&stream);
}

TEST(test_a_day_takes_at_most_eight_megabytes)
{
    run_until(24 * HOUR, 200 * MILLISECOND);
    assert_in_range(recording_size(), 0, 8 * MEGABYTE);
}

TEST(test_counts_bytes_and_time_add_up_after_the_day)
{
    struct stream stream = read_stream();
    struct total_row sum = {0};
    FOR_EACH (total, &stream.tables.total) {
        sum.count += total->count;
        sum.bytes += total->bytes;
        sum.time_ns += total->time_ns;
    }
    assert_int_equal(sum.count, other_executions + steps * 2 * CALLS);
    assert_int_equal(sum.bytes, bytes_sent);
    assert_near((double)sum.time_ns / (double)host_elapsed(), 1, 0.001);
    stream_free(&stream);
}

TEST(test_a_late_disturbance_has_windows_of_its_own)
{
    struct stream stream = read_stream();
    nanoseconds first = UINT64_MAX, last = 0, widest = 0;
    const struct activity_row *activity = stream.tables.activity.items;
    for (size_t i = 0; i < stream.tables.window.count; i++) {
        const struct window_row *window = &stream.tables.window.items[i];
        widest = greater(widest, window->length_us * MICROSECOND);
        if (window->activities && activity->queued_us > window->length_us / 20) {
            first = lesser(first, stream.window_starts.items[i] - BOOTED_FOR);
            last = stream.window_starts.items[i] - BOOTED_FOR + window->length_us * MICROSECOND;
        }
        activity += window->activities;
    }
    assert_true(widest > 4 * DISTURBANCE);
    assert_near((double)first / SECOND, (double)disturbed_from / SECOND, 0.6);
    assert_near((double)last / SECOND, (double)(disturbed_from + DISTURBANCE) / SECOND, 0.6);
    stream_free(&stream);
}

static int remove_file(const char *path, const struct stat *status, int type)
{
    (void)status;
    return type == FTW_F ? unlink(path) : 0;
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_recording_grows_by_about_two_kilobytes_a_second_at_first),
        cmocka_unit_test(test_an_hour_takes_at_most_two_megabytes),
        cmocka_unit_test(test_a_kill_would_lose_at_most_a_hundredth_of_a_long_run),
        cmocka_unit_test(test_late_in_a_run_a_stuck_call_and_its_end_are_written_within_seconds),
        cmocka_unit_test(test_late_in_a_run_a_disturbance_is_written_within_seconds),
        cmocka_unit_test(test_a_day_takes_at_most_eight_megabytes),
        cmocka_unit_test(test_counts_bytes_and_time_add_up_after_the_day),
        cmocka_unit_test(test_a_late_disturbance_has_windows_of_its_own),
    };
    for (size_t which = 0; which < CALLS; which++)
        calls[which] = (struct call){"MPI_Send", CALL_SEND};
    int failures = 0;
    if (clock_counts_cycles)
        print_message("skipped: this processor's clock cannot be simulated\n");
    else
        failures = cmocka_run_group_tests(tests, NULL, NULL);
    ftw(directory, remove_file, 1);
    rmdir(directory);
    fflush(NULL);
    _exit(failures); /* before the recorder's exit handler writes again */
}
