#include "views/scribe.h"

#include "base/memory.h"

#include <stdlib.h>

#define TENS(tens) \
    tens "0" tens "1" tens "2" tens "3" tens "4" tens "5" tens "6" tens "7" tens "8" tens "9"
static const char PAIRS[] = TENS("0") TENS("1") TENS("2") TENS("3") TENS("4") TENS("5") TENS("6")
    TENS("7") TENS("8") TENS("9");

void scribe_grow(struct scribe *scribe, size_t room)
{
    scribe->capacity = 2 * (scribe->size + room);
    scribe->bytes = memory_resize(scribe->bytes, scribe->capacity, 1);
}

bool scribe_flush(struct scribe *scribe)
{
    if (scribe->size && !ferror(scribe->file))
        fwrite(scribe->bytes, 1, scribe->size, scribe->file);
    scribe->size = 0;
    return !ferror(scribe->file);
}

void scribe_finish(struct scribe *scribe)
{
    scribe_flush(scribe);
    free(scribe->bytes);
    *scribe = (struct scribe){scribe->file};
}

static unsigned count_digits(uint64_t number)
{
    unsigned digits = 1;
    for (; number >= 10000; number /= 10000)
        digits += 4;
    return digits + (number >= 10) + (number >= 100) + (number >= 1000);
}

static char *put_digits(char *at, uint64_t number, unsigned digits)
{
    char *end = at + digits, *next = end;
    for (; next - at >= 2; number /= 100)
        memcpy(next -= 2, &PAIRS[2 * (number % 100)], 2);
    if (next > at)
        *at = (char)('0' + number);
    return end;
}

char *put_number(char *at, uint64_t number)
{
    return put_digits(at, number, count_digits(number));
}

char *put_signed(char *at, int64_t number)
{
    return number < 0 ? put_number(PUT(at, "-"), -(uint64_t)number)
                      : put_number(at, (uint64_t)number);
}

char *put_fixed(char *at, uint64_t number, unsigned decimals)
{
    unsigned digits = count_digits(number);
    char *end = put_digits(at, number, digits > decimals ? digits : decimals + 1);
    for (char *digit = end; digit > end - decimals; digit--)
        *digit = digit[-1];
    *(end - decimals) = '.';
    return end + 1;
}
