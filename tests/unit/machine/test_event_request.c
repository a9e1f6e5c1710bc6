#include "base/array.h"
#include "machine/seats.h"
#include "scratch.h"

#include <sys/stat.h>

static struct event_requests requests;

static void assert_request(size_t number, const char *name, int socket, int core, uint64_t tasks,
                           nanoseconds period)
{
    const struct event_request *request = &requests.items[number];
    assert_string_equal(request->name, name);
    assert_int_equal(request->socket, socket);
    assert_int_equal(request->core, core);
    assert_int_equal(request->tasks, tasks);
    assert_int_equal(request->period, period);
}

static void parse(const char *list, size_t count)
{
    struct error error;
    if (!event_requests_parse(list, &requests, &error))
        fail_msg("%s: %s", list, error.message);
    assert_int_equal(requests.count, count);
}

TEST(test_the_examples_of_pins_parse_as_written)
{
    parse("S*:C*:F1:PAPI_L1_ICM,S0:C0:F.01s:PAPI_L1_DCM", 2);
    assert_request(0, "PAPI_L1_ICM", ANYWHERE, ANYWHERE, 1, 0);
    assert_request(1, "PAPI_L1_DCM", 0, 0, 0, 10 * MILLISECOND);
    parse("sde:::PARSEC::SCHEDULER::PENDING_TASKS", 1);
    assert_request(0, "sde:::PARSEC::SCHEDULER::PENDING_TASKS", ANYWHERE, ANYWHERE, 0,
                   USUAL_PERIOD);
}

TEST(test_a_name_that_starts_like_a_prefix_is_a_name)
{
    static const char *const NAMES[] = {
        "CPU_CLK_UNHALTED:THREAD_P", "FP_ARITH:SCALAR_DOUBLE", "SQ_MISC:SPLIT_LOCK",     "cs:u",
        "f2fs:f2fs_sync_fs",         "C6_RESIDENCY",           "cpu/event=0x3c,umask=1/"};
    for (size_t i = 0; i < COUNT_OF(NAMES); i++) {
        char list[128];
        snprintf(list, sizeof list, "C2:%s", NAMES[i]);
        parse(list, 1);
        assert_request(0, NAMES[i], ANYWHERE, 2, 0, USUAL_PERIOD);
    }
}

TEST(test_blanks_empty_items_repetitions_and_letter_case_change_nothing)
{
    parse(" s1 : c3:f2 MS: faults ,,F2000us:C3:S1:faults,\r\n", 1);
    assert_request(0, "faults", 1, 3, 0, 2 * MILLISECOND);
}

TEST(test_prefixes_come_in_any_order)
{
    static const struct {
        const char *name;
        nanoseconds length;
    } UNITS[] = {{"", 0}, {"s", SECOND}, {"ms", MILLISECOND}, {"us", MICROSECOND}, {"ns", 1}};
    uint64_t seed = 3;
    for (int round = 0; round < 2000; round++) {
        int socket = (int)random_below(&seed, 9), core = (int)random_below(&seed, 300);
        unsigned amount = (unsigned)random_below(&seed, 5000) + 1;
        size_t unit = random_below(&seed, COUNT_OF(UNITS)), first = random_below(&seed, 3);
        size_t step = 1 + random_below(&seed, 2);
        char fields[3][24], list[128];
        snprintf(fields[0], sizeof fields[0], "S%d", socket);
        snprintf(fields[1], sizeof fields[1], "C%d", core);
        snprintf(fields[2], sizeof fields[2], "F%u%s", amount, UNITS[unit].name);
        snprintf(list, sizeof list, "%s:%s:%s:a:::b", fields[first], fields[(first + step) % 3],
                 fields[(first + 2 * step) % 3]);
        parse(list, 1);
        assert_request(0, "a:::b", socket, core, unit ? 0 : amount, amount * UNITS[unit].length);
    }
}

TEST(test_a_wrong_list_is_refused_with_its_fault)
{
    static const char *const CASES[][2] = {
        {"F0:cs", "`F0:cs`: F takes a whole number"},
        {"cs,F2.5:cs", "`F2.5:cs`: F takes a whole number"},
        {"F1h:cs", "a time in s, ms, us or ns"},
        {"F0s:cs", "from 1 ns to a day"},
        {"F99999999999999999999999s:cs", "from 1 ns to a day"},
        {"S-1:cs", "S takes a number from 0"},
        {"C1-3:cs", "C takes a number from 0"},
        {"S0:S1:cs", "S is given twice"},
        {"S0:F1", "the name is missing"},
        {"F1:", "the name is missing"},
        {" , ", "empty"},
    };
    struct error error;
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        assert_false(event_requests_parse(CASES[i][0], &requests, &error));
        assert_says(error, CASES[i][1]);
    }
    char list[1024] = "";
    for (int i = 0; i <= MOST_SAMPLED; i++)
        snprintf(list + strlen(list), sizeof list - strlen(list), "C%d:cs,", i);
    assert_false(event_requests_parse(list, &requests, &error));
    assert_says(error, "at most 64 events");
    memset(list, 'a', sizeof list - 1);
    assert_false(event_requests_parse(list, &requests, &error));
    assert_says(error, "at most 159 characters");
}

TEST(test_whatever_is_accepted_has_a_name_and_one_frequency)
{
    static const char LETTERS[] = "SCFsf*:::,./019 mun";
    uint64_t seed = 11;
    size_t accepted = 0;
    for (int round = 0; round < 50000; round++) {
        char list[16] = "";
        for (size_t i = random_below(&seed, sizeof list); i--;)
            list[i] = LETTERS[random_below(&seed, strlen(LETTERS))];
        if (!event_requests_parse(list, &requests, &(struct error){0}))
            continue;
        accepted++;
        assert_non_null(strstr(list, requests.items[0].name));
        assert_true(requests.items[0].name[0] &&
                    !requests.items[0].tasks != !requests.items[0].period);
    }
    assert_in_range(accepted, 1000, 49000);
}

static void write_cpu_file(const char *name, const char *text)
{
    char path[128];
    snprintf(path, sizeof path, "sys/devices/system/cpu/%s", name);
    for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(path, 0700);
    }
    write_file(path, text);
}

/* Even CPUs are on one socket and odd ones on the other, and CPU c + 4 is the sibling of c. */
TEST(test_cores_are_numbered_through_one_socket_after_another)
{
    static const short CORES[] = {0, 2, 1, 3, 0, 2, 1, 3};
    static struct seats seats;
    write_cpu_file("online", "0-7\n");
    for (int cpu = 0; cpu < 8; cpu++) {
        char name[64], list[16];
        snprintf(name, sizeof name, "cpu%d/topology/core_siblings_list", cpu);
        write_cpu_file(name, cpu % 2 ? "1,3,5,7\n" : "0,2,4,6\n");
        snprintf(name, sizeof name, "cpu%d/topology/thread_siblings_list", cpu);
        snprintf(list, sizeof list, "%d,%d\n", cpu % 4, cpu % 4 + 4);
        write_cpu_file(name, list);
    }
    setenv("RUBATO_SYSROOT", *state, true);
    seats_read(&seats);
    parse("C2:a,S1:C2:a,S1:C0:a,S1:a,S0:C2:a", 5);
    for (int cpu = 0; cpu < 8; cpu++) {
        struct seat seat = seat_of(&seats, cpu);
        assert_int_equal(seat.socket, cpu % 2);
        assert_int_equal(seat.core, CORES[cpu]);
        for (size_t i = 0; i < 3; i++)
            assert_int_equal(seat_is_requested(seat, &requests.items[i]), cpu % 4 == 1);
        assert_int_equal(seat_is_requested(seat, &requests.items[3]), cpu % 2);
    }
    struct error error;
    assert_false(seats_check(&seats, &requests.items[4], &error));
    assert_says(error, "sockets are 0 to 1, its cores 0 to 3");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_the_examples_of_pins_parse_as_written),
        cmocka_unit_test(test_a_name_that_starts_like_a_prefix_is_a_name),
        cmocka_unit_test(test_blanks_empty_items_repetitions_and_letter_case_change_nothing),
        cmocka_unit_test(test_prefixes_come_in_any_order),
        cmocka_unit_test(test_a_wrong_list_is_refused_with_its_fault),
        cmocka_unit_test(test_whatever_is_accepted_has_a_name_and_one_frequency),
        scratch_test(test_cores_are_numbered_through_one_socket_after_another),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
