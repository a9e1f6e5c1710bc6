/* The exports that are the tables of `rubato query`. */
#pragma once

#include "query/dump.h"
#include "views/export.h"

static inline bool sqlite_export(const struct export_order *order, struct error *error)
{
    return dump_tables(order->study, order->trace, &order->filter, DUMP_SQLITE, order->path, error);
}

static inline bool csv_export(const struct export_order *order, struct error *error)
{
    return dump_tables(order->study, order->trace, &order->filter, DUMP_CSV, order->path, error);
}
