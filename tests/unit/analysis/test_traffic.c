/* A ring in which rank r sends r + 1 kB to the next, twice, beside calls that are not messages. */
#include "scratch.h"

#include "analysis/traffic.h"
#include "format/append.h"
#include "format/decode.h"

enum {
    RANKS = 5,
    REDUCED_BYTES = 8,
};

static void write_rank(uint64_t job, uint64_t rank)
{
    const struct call {
        const char *name;
        enum call_kind kind;
        uint64_t peer, bytes;
    } calls[] = {
        {"MPI_Send", CALL_SEND, (rank + 1) % RANKS + 1, (rank + 1) * 1000},
        {"MPI_Recv", CALL_RECEIVE, (rank + RANKS - 1) % RANKS + 1, 0},
        {"MPI_Allreduce", CALL_COLLECTIVE, 0, REDUCED_BYTES},
        {"write", CALL_IO, 0, 4096},
    };
    struct tables tables = {0};
    *ARRAY_ADD(&tables.process) = (struct process_row){1, 1, "node", "job", SECOND, rank + 1, job};
    *ARRAY_ADD(&tables.rank) = (struct rank_row){rank, RANKS, .ready_ns = SECOND + job};
    *ARRAY_ADD(&tables.clock) = (struct clock_row){SECOND, SECOND};
    for (uint64_t id = 1; id <= COUNT_OF(calls); id++) {
        const struct call *call = &calls[id - 1];
        *ARRAY_ADD(&tables.site) = (struct site_row){id, call->name, call->kind};
        *ARRAY_ADD(&tables.fragment) = (struct fragment_row){id, .to = id, .peer = call->peer};
        for (int twice = 0; twice < 2; twice++)
            *ARRAY_ADD(&tables.total) = (struct total_row){id, 1, MILLISECOND, call->bytes};
    }
    struct block block = {.kind = BLOCK_PROCESS,
                          .writer = job * RANKS + rank,
                          .start_ns = SECOND,
                          .end_ns = 2 * SECOND};
    struct error error;
    assert_true(append_block(".", "node" HOST_SUFFIX, &block, &tables, &error));
    tables_free(&tables);
}

static struct traffic traffic_of(uint64_t jobs, uint64_t missing_rank, size_t longest_side)
{
    for (uint64_t job = 0; job < jobs; job++)
        for (uint64_t rank = 0; rank < RANKS; rank++)
            if (rank != missing_rank)
                write_rank(job, rank);
    struct error error;
    struct study *study = study_open(".", &error);
    assert_non_null(study);
    struct traffic traffic = traffic_read(study, longest_side);
    study_close(study);
    return traffic;
}

static void assert_kilobytes(struct traffic traffic, size_t side, const uint64_t *expected)
{
    assert_int_equal(traffic.side, side);
    for (size_t i = 0; i < side * side; i++)
        assert_int_equal(traffic.flows[i].bytes, expected[i] * 1000);
    free(traffic.flows);
}

TEST(test_sends_count_once_and_collectives_apart)
{
    struct traffic traffic = traffic_of(1, RANKS, RANKS);
    assert_int_equal(traffic.total.messages, 2 * RANKS);
    assert_int_equal(traffic.total.bytes, 30000);
    assert_int_equal(traffic.unaddressed_bytes, 2 * RANKS * REDUCED_BYTES);
    assert_kilobytes(traffic, 5, (uint64_t[25]){[1] = 2, [7] = 4, [13] = 6, [19] = 8, [20] = 10});
}

TEST(test_blocks_sum_their_ranks)
{
    assert_kilobytes(traffic_of(1, RANKS, 2), 2, (uint64_t[]){2 + 4, 6, 10, 8});
}

TEST(test_a_missing_rank_shifts_no_message_to_another)
{
    struct traffic traffic = traffic_of(1, 1, RANKS);
    assert_int_equal(traffic.unaddressed_bytes, 2000 + 2 * 4 * REDUCED_BYTES);
    assert_kilobytes(traffic, 4, (uint64_t[16]){[6] = 6, [11] = 8, [12] = 10});
}

TEST(test_messages_stay_in_their_world)
{
    assert_kilobytes(traffic_of(2, RANKS, 2), 2, (uint64_t[]){30, 0, 0, 30});
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(test_sends_count_once_and_collectives_apart),
        scratch_test(test_blocks_sum_their_ranks),
        scratch_test(test_a_missing_rank_shifts_no_message_to_another),
        scratch_test(test_messages_stay_in_their_world),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
