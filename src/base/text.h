/* Text from a recording, made safe to show. */
#pragma once

/*
 * A copy that is valid UTF-8 and cannot steer a terminal: control characters, direction overrides
 * and stray bytes appear as \xNN. The caller frees it.
 */
char *text_printable(const char *text);

/* A copy in valid UTF-8, as JSON needs: only stray bytes appear as \xNN. The caller frees it. */
char *text_valid(const char *text);

/* What follows the last slash. */
const char *text_basename(const char *path);
