#include "check.h"

#include "call_paths.h"

#include "recorder/arena.h"
#include "recorder/graph.h"

static const struct call SEND = {"send", CALL_SEND}, RECEIVE = {"receive", CALL_RECEIVE};

static struct graph graph;
static const struct route *route;
static struct site *found;

static int start_afresh(void **state)
{
    (void)state;
    arena_restart();
    graph = (struct graph){.stack_high = UINTPTR_MAX};
    return 0;
}

static void find_site(uintptr_t frame)
{
    found = graph_site(&graph, &SEND, frame, &route);
}

static struct site *site_of(unsigned path)
{
    follow_path(path, find_site);
    return found;
}

TEST(test_each_path_has_one_site_in_any_order_and_across_unloads)
{
    enum {
        USED = 500
    };
    struct site *sites[USED] = {0};
    uint64_t seed = 1;
    uint32_t distinct = 0;
    for (int trial = 0; trial < 100000; trial++) {
        unsigned which = (unsigned)random_below(&seed, USED);
        struct site *site = site_of(which * 31);
        distinct += !sites[which];
        sites[which] = sites[which] ? sites[which] : site;
        assert_ptr_equal(site, sites[which]);
        assert_ptr_equal(route->site, site);
        assert_int_equal(site->frames[1].module->bias + site->frames[1].address, returns[1]);
        module_unloads += trial % 500 == 0;
    }
    assert_int_equal(graph.sites, distinct);
}

TEST(test_a_path_on_another_stack_has_its_site_but_no_route)
{
    struct site *site = site_of(7);
    graph.stack_high = 1;
    assert_ptr_equal(site_of(7), site);
    assert_ptr_equal(route, &NO_ROUTE);
}

TEST(test_paths_beyond_the_limit_share_a_site_and_are_counted)
{
    struct site *first = site_of(0);
    uint64_t pathless = 0;
    for (unsigned path = 0; path < PATHS; path++)
        pathless += site_of(path)->depth == 0;
    assert_int_equal(pathless, PATHS - 8192);
    assert_int_equal(graph.unplaced_calls, pathless);
    assert_ptr_equal(found->call, &SEND);
    assert_ptr_equal(site_of(0), first);
}

TEST(test_a_state_has_a_site_for_each_call_and_address)
{
    uintptr_t code = (uintptr_t)find_site;
    struct site *site = graph_site_at(&graph, &SEND, code, &route);
    assert_ptr_not_equal(graph_site_at(&graph, &RECEIVE, code, &route), site);
    assert_ptr_not_equal(graph_site_at(&graph, &SEND, code + 1, &route), site);
    assert_int_equal(graph_site_at(&graph, &SEND, 0, &route)->depth, 0);
    module_unloads++;
    assert_ptr_equal(graph_site_at(&graph, &SEND, code, &route), site);
    assert_int_equal(route->unloads, module_unloads);
}

static void name_peer(struct fragment_row *row, const void *context)
{
    row->peer = *(const uint64_t *)context;
}

TEST(test_workloads_beyond_the_limit_differ_by_size_alone)
{
    struct site *site = site_of(0);
    for (uint64_t peer = 1; peer <= 1000; peer++) {
        uint64_t workload = workload_key((struct workload){peer % 2, peer});
        struct fragment *call = graph_call(&graph, site, workload, name_peer, &peer);
        assert_int_equal(call->row.size_class, peer % 2);
        assert_int_equal(call->row.peer, peer <= 128 ? peer : 0);
        assert_ptr_equal(graph_call(&graph, site, workload, NULL, NULL), call);
    }
    assert_int_equal(graph.fragments, 128 + 2);
}

TEST(test_edges_beyond_the_limit_share_one_and_all_are_listed)
{
    enum {
        SITES = 200,
        LIMIT = 24576
    };
    struct site *sites[SITES];
    for (unsigned path = 0; path < SITES; path++)
        sites[path] = site_of(path);
    size_t own = 0, listed = 0;
    for (size_t pair = 0; pair < (size_t)SITES * SITES; pair++) {
        struct site *from = sites[pair / SITES], *to = sites[pair % SITES];
        struct fragment *edge = graph_edge(&graph, from, to, 0);
        own += edge->from == from && edge->to == to;
    }
    for (const struct fragment *each = graph.first; each; each = each->next)
        listed++;
    assert_int_equal(own, LIMIT);
    assert_int_equal(listed, LIMIT + 1);
}

int main(void)
{
#define AFRESH(test) cmocka_unit_test_setup(test, start_afresh)
    const struct CMUnitTest tests[] = {
        AFRESH(test_each_path_has_one_site_in_any_order_and_across_unloads),
        AFRESH(test_a_path_on_another_stack_has_its_site_but_no_route),
        AFRESH(test_paths_beyond_the_limit_share_a_site_and_are_counted),
        AFRESH(test_a_state_has_a_site_for_each_call_and_address),
        AFRESH(test_workloads_beyond_the_limit_differ_by_size_alone),
        AFRESH(test_edges_beyond_the_limit_share_one_and_all_are_listed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
