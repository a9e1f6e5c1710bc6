/* The small tables of meters, their power over time, and the energy of functions and regions. */
#include "query/table.h"

#define METER_COLUMNS                                                                         \
    {"host", COLUMN_TEXT, "whose meter it is"}, {"meter", COLUMN_TEXT, "such as package-0"},  \
    {                                                                                         \
        "summed", COLUMN_INTEGER, "1 for those that add up to the total; others overlap them" \
    }

static const struct column METERS[] = {
    METER_COLUMNS,
    {"source", COLUMN_TEXT, "powercap, perf, hwmon, pm_counters, nvml or external"},
    {"energy_j", COLUMN_REAL, "over the run; NULL if it stood still"},
    {"measured_s", COLUMN_REAL, "for which it was read"},
    {"resolution_s", COLUMN_REAL, "between its own updates"},
    {0},
};

static const struct column POWER[] = {
    METER_COLUMNS,
    {"start_s", COLUMN_MOMENT, "from the start of the run"},
    {"duration_s", COLUMN_REAL, "between two readings"},
    {"energy_j", COLUMN_REAL, "in that time"},
    {"power_w", COLUMN_REAL, "its mean"},
    {0},
};

static const struct column ZONES[] = {
    {"name", COLUMN_TEXT, "of the function or region"},
    {"kind", COLUMN_TEXT, "function or region"},
    {"energy_j", COLUMN_REAL, "of the whole job; NULL without a meter"},
    {"below_resolution", COLUMN_INTEGER, "1 if it is shorter than the meter resolves"},
    {0},
};

static void fill_meters(struct relation *relation, struct rows *rows)
{
    FOR_EACH (meter, &relation->subject->study->energy.meters) {
        double host = cell_text(relation, meter->host), name = cell_text(relation, meter->name);
        if (relation->table == &meters_table)
            ROWS_ADD(rows, host, name, meter->summed, cell_text(relation, meter->source),
                     cell_rounded(meter->energy_j), cell_rounded(meter->measured_s),
                     cell_rounded(meter->resolution_s));
        else
            FOR_EACH (stretch, &meter->stretches)
                ROWS_ADD(rows, host, name, meter->summed, cell_rounded(stretch->when.start),
                         cell_rounded(stretch->when.end - stretch->when.start),
                         cell_rounded(stretch->energy_j), cell_rounded(stretch_power_w(stretch)));
    }
}

static void fill_zones(struct relation *relation, struct rows *rows)
{
    const struct zones *zones = &relation->subject->study->zones;
    for (int list = 0; list < 2; list++)
        FOR_EACH (zone, list ? &zones->regions : &zones->functions)
            ROWS_ADD(rows, cell_text(relation, zone->name),
                     cell_text(relation, list ? "region" : "function"),
                     cell_rounded(energy_of_zone_j(zone)), energy_of_zone_is_rough(zone));
}

const struct table meters_table = {"meters", "Each energy meter of each host", METERS,
                                   NEEDS_ANALYSIS, fill_meters};
const struct table power_table = {"power", "What a meter measured between two readings", POWER,
                                  NEEDS_ANALYSIS, fill_meters};
const struct table region_energy_table = {"region_energy", "The joules of each function and region",
                                          ZONES, NEEDS_ANALYSIS, fill_zones};
