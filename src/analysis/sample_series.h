/* Samples as series of points, for the pictures of `rubato plot` and those of the page. */
#pragma once

#include "analysis/sampling.h"

struct series_choice {
    bool rates;   /* a count's increase a second, in place of its value; levels stay as they are */
    int64_t rank; /* its number in the world, or -1 for all */
};

struct sample_point {
    double time_s, value;
};

/* The samples of one event that were taken on one core, whichever thread and host had them. */
struct sample_series {
    size_t event;
    int socket, core; /* -1 if not known */
    double least, most;
    ARRAY(struct sample_point) points;
};

/* In order of event, socket and core. None is empty. */
typedef ARRAY(struct sample_series) series_list;

series_list series_gather(const struct study *study, struct series_choice choice);
void series_free(series_list *list);

/* Whether some events would be flat beside the others on a linear axis. */
bool series_need_logarithms(const series_list *list);
