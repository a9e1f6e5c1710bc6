#include "machine/trace_request.h"

#include "machine/variables.h"

#include <ctype.h>

/* Thirty years as seconds, and a thousand times the largest job as ranks. */
static const uint64_t LARGEST = 1000000000;

static const char *skip_blanks(const char *text)
{
    return text + strspn(text, " \t");
}

/* Each of these moves `*text` past what it read, and returns false if that is no number. */
static bool take_whole(const char **text, uint64_t *number)
{
    const char *first = *text = skip_blanks(*text);
    for (*number = 0; isdigit((unsigned char)**text) && *number <= LARGEST; ++*text)
        *number = *number * 10 + (uint64_t)(**text - '0');
    return *text > first && *number <= LARGEST;
}

static bool take_seconds(const char **text, nanoseconds *time)
{
    uint64_t whole;
    bool read = take_whole(text, &whole);
    *time = whole * SECOND;
    if (**text == '.' && whole <= LARGEST)
        for (nanoseconds unit = SECOND; isdigit((unsigned char)*++*text); read = true)
            *time += (unit /= 10) * (uint64_t)(**text - '0');
    *text += read && **text == 's';
    return read;
}

static bool take(const char **text, char mark)
{
    *text = skip_blanks(*text);
    bool found = **text == mark;
    *text += found && mark;
    return found;
}

bool trace_request_parse_time(const char *text, struct trace_request *request)
{
    if (!take(&text, '-') && !(take_seconds(&text, &request->from) && take(&text, '-')))
        return false;
    return take(&text, '\0') ||
           (take_seconds(&text, &request->to) && take(&text, '\0') && request->from < request->to);
}

bool trace_request_parse_ranks(const char *text, uint64_t rank, bool *listed)
{
    *listed = false;
    do {
        uint64_t first;
        if (!take_whole(&text, &first))
            return false;
        uint64_t last = first;
        if (take(&text, '-') && (!take_whole(&text, &last) || last < first))
            return false;
        *listed |= first <= rank && rank <= last;
    } while (take(&text, ','));
    return take(&text, '\0');
}

bool trace_request_read(uint64_t rank, struct trace_request *request, struct error *error)
{
    const char *time = variable_text(TRACE_TIME_VARIABLE);
    const char *ranks = variable_text(TRACE_RANKS_VARIABLE);
    *request =
        (struct trace_request){variable_is_on(TRACE_VARIABLE) || time || ranks, .to = UINT64_MAX};
    bool listed = true;
    if (time && !trace_request_parse_time(time, request))
        return error_set(error,
                         "`%.80s` is no time to trace; give rising seconds from the start of the "
                         "run, as 60-90.5, 60- or -90",
                         time);
    if (ranks && !trace_request_parse_ranks(ranks, rank, &listed))
        return error_set(error, "`%.80s` is no list of ranks to trace; give one such as 0-3,8",
                         ranks);
    request->wanted = request->asked && listed;
    return true;
}
