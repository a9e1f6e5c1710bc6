/* A connection to SQLite that has the tables of one recording, which is opened when one is read. */
#pragma once

#include "base/team.h"
#include "query/module.h"

/* The value of a parameter, such as `:rank`. What reads as a number is one. */
struct setting {
    const char *name, *value;
};

struct database {
    sqlite3 *connection;
    struct subject subject;
    ARRAY(struct module) modules; /* one for each table */

    /* The caller's to set. */
    char *directory; /* null for the newest here; it is the database's to free */
    const struct team *team;
    ARRAY(struct setting) settings;
    void (*explain)(const char *line); /* is told how a statement was answered; may be null */

    unsigned known; /* the needs that the subject meets */
    bool owns_study;
    const char *refusal; /* why a statement was not authorised */
    struct index aggregates;
};

/*
 * `tables` end in a null. Given an analysed study, it opens nothing itself, and the caller may
 * set a trace too; both stay the caller's.
 * Returns null on failure.
 */
struct database *database_open(const struct table *const *tables, struct study *study,
                               struct error *error);
void database_close(struct database *database);

/* Compiles the first statement of `sql`, and binds the settings. `rest` may be null. */
bool database_prepare(struct database *database, const char *sql, sqlite3_stmt **statement,
                      const char **rest);

/* Makes all modules forget their use. */
void database_reset(struct database *database);

/* Whether the statements prepared since then read any table, and what they need for it. */
bool database_needs(const struct database *database, unsigned *needs);

/*
 * Opens as much of the recording as that. If `analysts` are more than one, all call this for an
 * analysis that none has yet, and the others return when task 0 has closed its database.
 */
bool database_load(struct database *database, unsigned needs, const struct team *analysts,
                   struct error *error);

/* Says, a line at a time, what the tables that were read are known to lack. */
void database_tell_gaps(const struct database *database, void (*tell)(const char *line));

/* Whether a function of that name works on many rows. */
bool database_aggregates(struct database *database, const char *name, size_t length);

__attribute__((format(printf, 2, 3))) void database_explain(const struct database *database,
                                                            const char *format, ...);
