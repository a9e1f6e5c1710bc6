/*
 * AddressSanitizer refuses to start unless it is the first library, though it works behind the
 * recorder. It asks for its defaults by this name, and a program's own definition comes first.
 */
#include "recorder/tap.h"

TAP const char *__asan_default_options(void);
const char *__asan_default_options(void)
{
    return "verify_asan_link_order=0";
}
