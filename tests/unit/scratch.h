/* Fixtures for tests of files and variables: an empty directory and an empty environment. */
#pragma once

#include "check.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define scratch_test(name) cmocka_unit_test_setup_teardown(name, scratch_enter, scratch_leave)

#define assert_says(error, words)                                           \
    do {                                                                    \
        if (!strstr((error).message, words))                                \
            fail_msg("\"%s\" does not say \"%s\"", (error).message, words); \
    } while (0)

/* The state is the directory's path. */
static inline int scratch_enter(void **state)
{
    char name[] = P_tmpdir "/rubato-test-XXXXXX";
    if (!mkdtemp(name) || chdir(name) != 0)
        return -1;
    *state = getcwd(NULL, 0);
    return clearenv();
}

static inline int scratch_remove(const char *path,
                                 __attribute__((unused)) const struct stat *status,
                                 __attribute__((unused)) int type,
                                 __attribute__((unused)) struct FTW *place)
{
    return remove(path);
}

static inline int scratch_leave(void **state)
{
    int result = chdir("/") || nftw(*state, scratch_remove, 8, FTW_DEPTH | FTW_PHYS);
    free(*state);
    return result;
}

/* Sets variables from "A=1 B=2". */
static inline void set_variables(const char *settings)
{
    char copy[512];
    snprintf(copy, sizeof copy, "%s", settings);
    for (char *rest = copy, *value; (value = strsep(&rest, " ")) && *value;) {
        const char *name = strsep(&value, "=");
        setenv(name, value ? value : "", 1);
    }
}

static inline void write_file(const char *path, const char *text)
{
    FILE *file = fopen(path, "w");
    assert_non_null(file);
    fputs(text, file);
    fclose(file);
}
