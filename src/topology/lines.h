/* The small text files that users write: process maps and lists of hosts. */
#pragma once

#include "base/error.h"

/* May change `line`. Returns false, with the error set, to stop. */
typedef bool line_reader(char *line, void *context, struct error *error);

/*
 * Calls `read` with each line that is not blank, without its `#` comment and the spaces around it.
 * An error starts with the file's name and the line's number.
 */
bool lines_read(const char *path, line_reader *read, void *context, struct error *error);
