/* The open counters of a request: a set for each group and column, of which one group's are on. */
#pragma once

#include "cli/count/request.h"

struct meter;

/* For a child that is yet to call exec, or with a `child` of 0 for what is listened to. */
struct meter *meter_open(const struct request *request, pid_t child);

/* Whether any event is counted. If not, the error says why the first is not. */
bool meter_works(const struct meter *meter, struct error *error);

/* Call it when the program has started. */
void meter_start(struct meter *meter);

/* Ends an interval of the group that is on. With `intervals`, appends its tally. */
void meter_read(struct meter *meter, tally_list *intervals);

void meter_next_group(struct meter *meter);

/* Appends a tally for each group. They hold texts of the meter's. */
void meter_totals(const struct meter *meter, tally_list *tallies);

/* From the start to the last reading. */
double meter_wall_s(const struct meter *meter);

void meter_close(struct meter *meter);
