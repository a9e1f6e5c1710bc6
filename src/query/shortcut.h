/*
 * Answers a statement from folds of its large tables, where that gives the same answer. SQLite
 * takes some hundred nanoseconds to group a row, on one core, and a fold about ten, on all.
 */
#pragma once

#include "query/database.h"

struct shortcut;

/* Folds what it can. The recording is loaded. Returns null if that is nothing. */
struct shortcut *shortcut_find(struct database *database, const char *sql);

/* Gives the same rows as the original, but may name their columns otherwise. */
sqlite3_stmt *shortcut_statement(const struct shortcut *shortcut);
void shortcut_free(struct shortcut *shortcut);
