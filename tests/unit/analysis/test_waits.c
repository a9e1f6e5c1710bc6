/* Waits, the critical path and the correction of clocks, on traces with planted answers. */
#include "script.h"

#include "scratch.h"

#include <math.h>

static const double LATENCY_S = 3e-6;

static struct transfer_row to(size_t rank, uint32_t tag)
{
    return (struct transfer_row){8, TRANSFER_SEND, (uint32_t)rank + 1, tag};
}

static struct transfer_row from(size_t rank, uint32_t tag, uint32_t request)
{
    return (struct transfer_row){8, TRANSFER_RECEIVE, (uint32_t)rank + 1, tag, .request = request};
}

/* Returns when the receive ends. */
static double pass_message(struct script *script, size_t sender, double sent_s, size_t receiver,
                           double posted_s)
{
    double end_s = fmax(sent_s + LATENCY_S, posted_s + 1e-6);
    script_call(script, sender, AT_SEND, sent_s, sent_s + 1e-6);
    script_transfer(script, sender, to(receiver, 0));
    script_call(script, receiver, AT_RECEIVE, posted_s, end_s);
    script_transfer(script, receiver, from(sender, 0, 0));
    return end_s;
}

/* Each step the ranks work for random times and meet. Returns the sum of their waits. */
static double meet_often(struct script *script, size_t steps, double step_s, uint64_t seed)
{
    double now_s = 0, waited_s = 0;
    for (size_t step = 0; step < steps; step++) {
        double arrivals[16] = {0}, last_s = 0;
        for (size_t rank = 0; rank < script->ranks; rank++)
            last_s = fmax(last_s, arrivals[rank] = now_s + step_s * random_between(&seed, 0.9, 1) +
                                                   (rank == 1) * step_s / 10);
        for (size_t rank = 0; rank < script->ranks; rank++) {
            script_call(script, rank, AT_BARRIER, arrivals[rank],
                        last_s + LATENCY_S * random_between(&seed, 1, 3));
            script_transfer(
                script, rank,
                (struct transfer_row){.kind = TRANSFER_COLLECTIVE, .tag = (uint32_t)script->ranks});
            waited_s += last_s - arrivals[rank];
        }
        now_s = last_s + 3 * LATENCY_S;
    }
    return waited_s;
}

TEST(test_waits_at_barriers_come_out_whatever_the_offsets_and_drifts_of_the_clocks)
{
    uint64_t seed = 8;
    for (int round = 0; round < 12; round++) {
        struct script script = script_for(2 + random_below(&seed, 5));
        for (size_t rank = 0; rank < script.ranks; rank++) {
            script.of[rank].ahead_s = random_between(&seed, 0, round % 3 ? 0.9 : 3600);
            script.of[rank].drift = round % 2 ? random_between(&seed, -1e-4, 1e-4) : 0;
        }
        double waited_s = meet_often(&script, 1000, 0.1, seed);
        struct study *study = script_study(&script);
        assert_near(study->waits->by_kind_s[LATE_TO_COLLECTIVE], waited_s, 0.005 * waited_s);
        assert_int_equal(study->waits->totals.items[0].rank, 1);
        assert_int_equal(study->waits->steps.items[0].rank, 1);
        study_close(study);
    }
}

TEST(test_a_trace_never_starts_before_its_run)
{
    struct script script = script_for(2);
    pass_message(&script, 0, 1, 1, -1);
    struct study *study = script_study(&script);
    assert_near(study->waits->when.start, 0, 1e-9);
    study_close(study);
}

TEST(test_clocks_that_agree_are_left_alone)
{
    struct script script = script_for(4);
    meet_often(&script, 300, 0.01, 1);
    struct study *study = script_study(&script);
    assert_true(study->waits->clock_shift_s == 0);
    study_close(study);
}

TEST(test_a_late_sender_is_found_though_messages_go_one_way_and_the_clock_is_wrong_either_way)
{
    for (int sign = -1; sign <= 1; sign += 2) {
        struct script script = script_for(2);
        script.of[1].ahead_s = sign * 0.3;
        script.of[1].drift = sign * 5e-5;
        double now_s = 0;
        for (int step = 0; step < 500; step++)
            now_s = pass_message(&script, 0, now_s + 0.1, 1, now_s + 0.08);
        struct study *study = script_study(&script);
        assert_near(study->waits->by_kind_s[LATE_SENDER], 500 * 0.02, 0.01);
        assert_int_equal(study->waits->early, 0);
        study_close(study);
    }
}

TEST(test_no_message_arrives_before_it_left_even_if_no_receiver_ever_waits)
{
    struct script script = script_for(3);
    script.of[1].ahead_s = -0.2;
    script.of[2].ahead_s = -0.5;
    for (int step = 0; step < 300; step++)
        pass_message(&script, (size_t)step % 2, step * 0.01, (size_t)step % 2 + 1,
                     step * 0.01 + 0.001);
    struct study *study = script_study(&script);
    assert_int_equal(study->waits->messages, 300);
    assert_int_equal(study->waits->early, 0);
    study_close(study);
}

TEST(test_the_critical_path_leads_past_a_rank_that_only_passed_the_wait_on)
{
    struct script script = script_for(3);
    for (size_t rank = 0; rank < 3; rank++)
        script_call(&script, rank, AT_TEST, 0, 0);
    pass_message(&script, 1, pass_message(&script, 2, 5, 1, 1) + 0.5, 0, 2);
    struct study *study = script_study(&script);
    const struct wait_states *waits = study->waits;
    assert_near(waits->ranks[1].waited_s, 4, 1e-4);
    assert_near(waits->ranks[1].caused_s, 3.5, 1e-4);
    assert_near(waits->ranks[2].critical_s, 5, 1e-4);
    assert_near(waits->ranks[1].critical_s, 0.5, 1e-4);
    assert_near(waits->ranks[0].critical_s, 0, 1e-4);
    assert_int_equal(study->sites.items[waits->steps.items[0].from].location.line, AT_TEST + 1);
    assert_int_equal(study->sites.items[waits->steps.items[0].to].location.line, AT_SEND + 1);
    study_close(study);
}

TEST(test_polling_and_probing_are_waits_and_only_the_root_holds_a_broadcast_up)
{
    struct script script = script_for(3);
    script_call(&script, 0, AT_POST, 0, 0);
    script_transfer(&script, 0, (struct transfer_row){.kind = TRANSFER_POST, .request = 1});
    for (int poll = 0; poll <= 5000; poll++)
        script_call(&script, 0, AT_TEST, 1 + poll * 2e-6, 1 + poll * 2e-6 + 1e-6);
    script_transfer(&script, 0, from(1, 0, 1));
    script_call(&script, 1, AT_SEND, 1.01, 1.01);
    script_transfer(&script, 1, to(0, 0));
    script_call(&script, 0, AT_PROBE, 2, 2.1);
    script_transfer(&script, 0, (struct transfer_row){8, TRANSFER_PROBE, 2});
    pass_message(&script, 1, 2.1, 0, 2.1 + LATENCY_S);
    for (size_t rank = 0; rank < 3; rank++) {
        script_call(&script, rank, AT_BROADCAST, 3 + (double)rank, 5.5);
        script_transfer(&script, rank, (struct transfer_row){8, TRANSFER_FROM_ROOT, 2, 3});
    }
    struct study *study = script_study(&script);
    assert_near(study->waits->by_kind_s[LATE_SENDER], 0.11, 1e-5);
    assert_near(study->waits->by_kind_s[LATE_TO_COLLECTIVE], 1, 1e-5);
    assert_int_equal(study->waits->messages, 2);
    study_close(study);
}

enum {
    SENDERS = 3,
    TAGS = 2,
    BATCH = 40
};

/*
 * Rank 0 posts a batch of receives and completes them in any order, past one that stays open. Each
 * message's size is the microsecond in which its own receive ends.
 */
static void receive_in_any_order(struct script *script, uint64_t *seed, uint64_t first_us)
{
    struct transfer_row arrivals[BATCH];
    uint64_t order[BATCH];
    for (size_t i = 0; i < BATCH; i++) {
        size_t other = random_next(seed) % BATCH * (i + 1) / BATCH;
        order[i] = other < i ? order[other] : 0;
        order[other] = i;
    }
    for (size_t i = 0; i < BATCH; i++) {
        size_t sender = 1 + random_below(seed, SENDERS);
        double now_s = (double)(first_us + i) * 1e-6;
        struct transfer_row send = to(0, (uint32_t)random_below(seed, TAGS));
        send.communicator = 1 + (uint32_t)random_below(seed, 2);
        send.bytes = first_us + BATCH + order[i];
        script_call(script, sender, AT_SEND, now_s, now_s);
        script_transfer(script, sender, send);
        script_call(script, 0, AT_POST, now_s, now_s);
        script_transfer(script, 0,
                        (struct transfer_row){.kind = TRANSFER_POST, .request = (uint32_t)i + 2});
        arrivals[order[i]] = from(sender, send.tag, (uint32_t)i + 2);
        arrivals[order[i]].communicator = send.communicator;
    }
    for (size_t i = 0; i < BATCH; i++) {
        double now_s = (double)(first_us + BATCH + i) * 1e-6;
        script_call(script, 0, AT_WAIT, now_s, now_s);
        script_transfer(script, 0, arrivals[i]);
    }
}

static struct study *study_of_batches(uint64_t seed, size_t lost_chunk)
{
    struct script script = script_for(SENDERS + 1);
    script.of[2].lost_chunk = lost_chunk;
    script.chunk_events = 1 + random_below(&seed, 150);
    script_call(&script, 0, AT_POST, 0, 0);
    script_transfer(&script, 0, (struct transfer_row){.kind = TRANSFER_POST, .request = 1});
    for (uint64_t batch = 0; batch < 50; batch++)
        receive_in_any_order(&script, &seed, 2 * batch * BATCH);
    return script_study(&script);
}

static size_t count_right_messages(struct study *study)
{
    size_t count = 0;
    struct trace *trace = trace_open(study, &(struct error){0});
    struct replay *replay = replay_start(trace);
    for (const struct replayed *found; (found = replay_step(replay));
         count += found->messages.count)
        FOR_EACH (message, &found->messages)
            assert_near((double)message->receive.end_ns, 1e3 * (double)message->bytes, 2);
    replay_end(replay);
    trace_close(trace);
    return count;
}

TEST(test_receives_are_matched_in_the_order_of_their_posting)
{
    for (uint64_t seed = 0; seed < 10; seed++) {
        struct study *study = study_of_batches(seed, 0);
        assert_int_equal(count_right_messages(study), 50 * BATCH);
        assert_int_equal(study->waits->unmatched, 0);
        study_close(study);
    }
}

TEST(test_after_a_lost_chunk_messages_are_left_unmatched_and_not_mismatched)
{
    struct study *study = study_of_batches(3, 3);
    assert_in_range(count_right_messages(study), 25 * BATCH, 49 * BATCH);
    assert_in_range(study->waits->lost_events, 1, 150);
    assert_string_equal(study->warnings.items[study->warnings.count - 1].kind, "lost_events");
    study_close(study);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(test_waits_at_barriers_come_out_whatever_the_offsets_and_drifts_of_the_clocks),
        scratch_test(test_clocks_that_agree_are_left_alone),
        scratch_test(test_a_trace_never_starts_before_its_run),
        scratch_test(
            test_a_late_sender_is_found_though_messages_go_one_way_and_the_clock_is_wrong_either_way),
        scratch_test(test_no_message_arrives_before_it_left_even_if_no_receiver_ever_waits),
        scratch_test(test_the_critical_path_leads_past_a_rank_that_only_passed_the_wait_on),
        scratch_test(test_polling_and_probing_are_waits_and_only_the_root_holds_a_broadcast_up),
        scratch_test(test_receives_are_matched_in_the_order_of_their_posting),
        scratch_test(test_after_a_lost_chunk_messages_are_left_unmatched_and_not_mismatched),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
