/* Commands that Rubato prints for a user to paste. */
#pragma once

/* A word as a shell must be given it, in quotes if it needs them. The caller frees it. */
char *shell_word(const char *word);
