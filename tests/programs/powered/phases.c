/*
 * phases STEPS: two parallel regions and a marked one, whose times are set by sleeping, so that no
 * load changes which number of threads is best. It prints the sizes of the last two teams.
 */
#include <omp.h>
#include <rubato/region.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static int scale(void)
{
    int team = 0;
#pragma omp parallel /* @scales */
#pragma omp master
    usleep(30000 / (unsigned)(team = omp_get_num_threads()));
    return team;
}

static int suffer(void)
{
    int team = 0;
#pragma omp parallel
#pragma omp master
    usleep(6000 * (unsigned)(team = omp_get_num_threads()));
    return team;
}

int main(int argc, char **argv)
{
    int scaled = 0, suffered = 0;
    for (long step = argc > 1 ? strtol(argv[1], NULL, 10) : 1; step > 0; step--) {
        scaled = scale();
        rubato_begin("suffers");
        suffered = suffer();
        rubato_end("suffers");
    }
    printf("%d %d\n", scaled, suffered);
}
