/* A user's own OMPT tool, which counts regions. */
#include <stdint.h>
#include <stdio.h>

enum {
    ON_PARALLEL_BEGIN = 3
};

static int regions;

static void count(void)
{
    regions++;
}

static int initialize(void *(*look_up)(const char *))
{
    ((int (*)(int, void (*)(void)))look_up("ompt_set_callback"))(ON_PARALLEL_BEGIN, count);
    return 1;
}

static void finalize(void)
{
    fprintf(stderr, "the tool saw %d regions\n", regions);
}

void *ompt_start_tool(void)
{
    static void *tool[] = {initialize, finalize, NULL};
    return tool;
}
