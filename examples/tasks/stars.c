/*
 * Stars under gravity, the example of docs/span.md. The forces are parallel. The check of the
 * energy is serial, unless an argument says into how many tasks to cut it.
 */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    STARS = 2048,
    STEPS = 8,
};

static const double STEP = 1e-4, SOFTENING = 1e-2;

static struct star {
    double place[3], speed[3];
} stars[STARS];

static double distance(const struct star *one, const struct star *other)
{
    double squared = SOFTENING;
    for (int axis = 0; axis < 3; axis++)
        squared += pow(other->place[axis] - one->place[axis], 2);
    return sqrt(squared);
}

__attribute__((noinline)) static void pull(void)
{
#pragma omp taskloop grainsize(16)
    for (int i = 0; i < STARS; i++)
        for (int j = 0; j < STARS; j++) {
            double strength = STEP / pow(distance(&stars[i], &stars[j]), 3);
            for (int axis = 0; axis < 3; axis++)
                stars[i].speed[axis] += strength * (stars[j].place[axis] - stars[i].place[axis]);
        }
}

__attribute__((noinline)) static void drift(void)
{
    for (int i = 0; i < STARS; i++)
        for (int axis = 0; axis < 3; axis++)
            stars[i].place[axis] += STEP * stars[i].speed[axis];
}

static double potential_of(int i)
{
    double sum = 0;
    for (int j = 0; j < STARS; j++)
        sum -= i == j ? 0 : 0.5 / distance(&stars[i], &stars[j]);
    return sum;
}

__attribute__((noinline)) static double energy(int tasks)
{
    double sum = 0;
    if (tasks > 1) {
#pragma omp taskloop num_tasks(tasks) reduction(+ : sum)
        for (int i = 0; i < STARS; i++)
            sum += potential_of(i);
    } else {
        for (int i = 0; i < STARS; i++)
            sum += potential_of(i);
    }
    return sum;
}

int main(int argc, char **argv)
{
    int tasks = argc > 1 ? (int)strtol(argv[1], NULL, 10) : 1;
    for (int i = 0; i < STARS; i++)
        stars[i] = (struct star){{sin(i), cos(3.0 * i), sin(7.0 * i)}};
#pragma omp parallel
#pragma omp single
    for (int step = 0; step < STEPS; step++) {
        pull();
        drift();
        printf("%.6g\n", energy(tasks));
    }
    return 0;
}
