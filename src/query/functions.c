#include "query/functions.h"

#include "base/index.h"
#include "base/statistics.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Durations repeat, so each distinct value is kept once. */
struct distribution {
    struct index values;
    sample_list samples;
    double percent;
};

struct spread {
    double weight, mean, squares;
};

struct function {
    const char *name;
    int arguments;
    bool is_weighted;
    void (*step)(sqlite3_context *context, int count, sqlite3_value **values);
    void (*end)(sqlite3_context *context);
};

static bool is_weighted(sqlite3_context *context)
{
    return ((const struct function *)sqlite3_user_data(context))->is_weighted;
}

/* A weight of 0 for NULL, and for what is no number, which is also an error. */
static struct sample sample_of(sqlite3_context *context, int count, sqlite3_value **values)
{
    int type = sqlite3_value_numeric_type(values[0]);
    if (type == SQLITE_TEXT || type == SQLITE_BLOB)
        sqlite3_result_error(context, "median, percentile and stddev take numbers", -1);
    if (type != SQLITE_INTEGER && type != SQLITE_FLOAT)
        return (struct sample){0};
    return (struct sample){sqlite3_value_double(values[0]),
                           is_weighted(context) ? sqlite3_value_double(values[count - 1]) : 1};
}

static void add_to_distribution(sqlite3_context *context, int count, sqlite3_value **values)
{
    struct distribution *all = sqlite3_aggregate_context(context, sizeof *all);
    if (!all) {
        sqlite3_result_error_nomem(context);
        return;
    }
    bool is_median = count - is_weighted(context) == 1;
    int type = is_median ? SQLITE_FLOAT : sqlite3_value_numeric_type(values[1]);
    all->percent = is_median ? 50 : sqlite3_value_double(values[1]);
    if ((type != SQLITE_INTEGER && type != SQLITE_FLOAT) || all->percent < 0 || all->percent > 100)
        sqlite3_result_error(context, "the second argument of percentile is from 0 to 100", -1);
    struct sample sample = sample_of(context, count, values);
    if (sample.weight <= 0)
        return;
    uint64_t bits;
    memcpy(&bits, &sample.value, sizeof bits);
    size_t number = index_add(&all->values, bits);
    if (number == all->samples.count)
        ARRAY_ADD(&all->samples)->value = sample.value;
    all->samples.items[number].weight += sample.weight;
}

static void give_percentile(sqlite3_context *context)
{
    struct distribution *all = sqlite3_aggregate_context(context, 0);
    if (!all)
        return;
    sqlite3_result_double(context, samples_quantile(&all->samples, all->percent / 100));
    index_free(&all->values);
    free(all->samples.items);
}

static void add_to_spread(sqlite3_context *context, int count, sqlite3_value **values)
{
    struct spread *spread = sqlite3_aggregate_context(context, sizeof *spread);
    struct sample sample = sample_of(context, count, values);
    if (!spread)
        sqlite3_result_error_nomem(context);
    if (!spread || sample.weight <= 0)
        return;
    double offset = sample.value - spread->mean;
    spread->weight += sample.weight;
    spread->mean += offset * (sample.weight / spread->weight);
    spread->squares += offset * sample.weight * (sample.value - spread->mean);
}

static void give_deviation(sqlite3_context *context)
{
    const struct spread *spread = sqlite3_aggregate_context(context, 0);
    if (spread && spread->weight > 1)
        sqlite3_result_double(context, sqrt(spread->squares / (spread->weight - 1)));
}

static void multiply(sqlite3_context *context, int count, sqlite3_value **values)
{
    (void)count;
    int type = sqlite3_value_numeric_type(values[0]);
    sqlite3_int64 weight = sqlite3_value_int64(values[1]), product;
    if (type == SQLITE_NULL)
        return;
    if (type != SQLITE_INTEGER)
        sqlite3_result_double(context, sqlite3_value_double(values[0]) * (double)weight);
    else if (__builtin_mul_overflow(sqlite3_value_int64(values[0]), weight, &product))
        sqlite3_result_error(context, "integer overflow", -1);
    else
        sqlite3_result_int64(context, product);
}

bool functions_offer(sqlite3 *connection)
{
    static struct function functions[] = {
        {"median", 1, false, add_to_distribution, give_percentile},
        {"percentile", 2, false, add_to_distribution, give_percentile},
        {"stddev", 1, false, add_to_spread, give_deviation},
        {WEIGHTED "median", 2, true, add_to_distribution, give_percentile},
        {WEIGHTED "percentile", 3, true, add_to_distribution, give_percentile},
        {WEIGHTED "stddev", 2, true, add_to_spread, give_deviation},
        {WEIGHTED "times", 2, true, multiply},
    };
    bool done = true;
    for (struct function *row = functions; row < functions + COUNT_OF(functions); row++)
        done &= sqlite3_create_function(connection, row->name, row->arguments,
                                        SQLITE_UTF8 | SQLITE_DETERMINISTIC | SQLITE_INNOCUOUS, row,
                                        row->end ? NULL : row->step, row->end ? row->step : NULL,
                                        row->end) == SQLITE_OK;
    return done;
}
