#include "exchange/otf2_failure.h"

#include <stdio.h>

static _Thread_local char cause[512];
static _Thread_local bool has_failed;

__attribute__((format(printf, 6, 0))) static OTF2_ErrorCode
keep(void *context, const char *file, uint64_t line, const char *function, OTF2_ErrorCode code,
     const char *format, va_list arguments)
{
    (void)context, (void)file, (void)line, (void)function;
    if (has_failed || code == OTF2_WARNING || code == OTF2_DEPRECATED)
        return code;
    char detail[384];
    vsnprintf(detail, sizeof detail, format, arguments);
    snprintf(cause, sizeof cause, "%s (%s)", OTF2_Error_GetDescription(code), detail);
    has_failed = true;
    return code;
}

void otf2_failures_catch(void)
{
    OTF2_Error_RegisterCallback(keep, NULL);
}

const char *otf2_failure_take(void)
{
    bool had_failed = has_failed;
    has_failed = false;
    return had_failed ? cause : NULL;
}
