/*
 * How users ask for functions: NAME[@MODULE][=EVENT,...], where both names may be globs. A list of
 * requests has semicolons or line ends between them. Nothing here allocates.
 */
#pragma once

#include "base/error.h"

#include <stddef.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    REQUEST_SIZE = 2048,
    MOST_REQUESTS = 1024,
    MOST_ZONE_EVENTS = 64, /* of one function or region */
};

/* In a recording. Each line is a verb, a space and a request; lines are only ever appended. */
#define CONTROL_FILE "control"
#define ADD_VERB "add"
#define REMOVE_VERB "remove"

/* A job obeys the file only if nobody but the job's user can have written it. */
static inline bool control_file_is_own(const struct stat *status)
{
    return S_ISREG(status->st_mode) && status->st_uid == geteuid() &&
           !(status->st_mode & (S_IWGRP | S_IWOTH));
}

struct function_request {
    char pattern[REQUEST_SIZE]; /* NAME[@MODULE] */
    char events[REQUEST_SIZE];  /* with commas; empty for none */
};

/* The length of the first request of a list. */
size_t function_request_length(const char *list);

bool function_request_parse(const char *text, size_t length, struct function_request *request,
                            struct error *error);

/*
 * Adds `changes` to a list of events, or takes them out. Returns false, with the list as far as it
 * got, if there is no room.
 */
bool event_names_change(char names[REQUEST_SIZE], const char *changes, bool removes);
