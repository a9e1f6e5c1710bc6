#include "query/cells.h"

#include "base/memory.h"
#include "base/text.h"
#include "base/units.h"

#include <jansson.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    DECIMALS = 9,
    LONGEST_NUMBER = 48,
};

/* Reals of these sizes have no more than the 15 digits that count, when given to the nanosecond. */
static const double SMALLEST_PLAIN = 5e-10, LARGEST_PLAIN = 1e6;
static const double LARGEST_IN_TABLE = 1e15;

/* What makes a spreadsheet compute a cell. Some also take the full-width forms. */
static const char *const FORMULA_STARTS[] = {"=",  "+",  "-",  "@",  "\t",
                                             "\r", "＝", "＋", "－", "＠"};

/* Where a spreadsheet that expects another separator begins a new cell, quotes or not. */
static const char OTHER_SEPARATORS[] = ";\t\r\n";

void cell_put_text(struct parcel *out, const char *text)
{
    parcel_put(out, text, strlen(text));
}

/* Writes backwards from `end`, and returns the start. printf would take most of an export's time.
 */
static char *put_digits(char *end, uint64_t number, int least)
{
    for (; number || least > 0; number /= 10, least--)
        *--end = (char)('0' + number % 10);
    return end;
}

static uint64_t billionths(double value)
{
    return (uint64_t)(fabs(value) * 1e9 + 0.5);
}

static int decimals_of(uint64_t *fraction)
{
    int decimals = DECIMALS;
    for (; decimals > 1 && *fraction % 10 == 0; decimals--)
        *fraction /= 10;
    return decimals;
}

static void put_number(struct parcel *out, sqlite3_value *value)
{
    char text[LONGEST_NUMBER], *end = text + sizeof text, *start;
    double real = sqlite3_value_double(value);
    if (sqlite3_value_type(value) == SQLITE_INTEGER) {
        uint64_t whole = (uint64_t)sqlite3_value_int64(value);
        start = put_digits(end, real < 0 ? -whole : whole, 1);
    } else if (fabs(real) < LARGEST_PLAIN && (double)billionths(real) / 1e9 == fabs(real)) {
        uint64_t fraction = billionths(real) % SECOND;
        int decimals = decimals_of(&fraction);
        start = put_digits(end, fraction, decimals);
        *--start = '.';
        start = put_digits(start, billionths(real) / SECOND, 1);
    } else {
        snprintf(text, sizeof text, "%.15g", real);
        cell_put_text(out, isinf(real) ? (real < 0 ? "-1e999" : "1e999") : text);
        cell_put_text(out, strpbrk(text, ".ei") ? "" : ".0");
        return;
    }
    if (real < 0)
        *--start = '-';
    parcel_put(out, start, (size_t)(end - start));
}

static bool is_number(sqlite3_value *value)
{
    return sqlite3_value_type(value) == SQLITE_INTEGER || sqlite3_value_type(value) == SQLITE_FLOAT;
}

/* A blob is shown in hexadecimal; then `owned` is to be freed. */
static const char *text_of(sqlite3_value *value, char **owned)
{
    *owned = NULL;
    if (sqlite3_value_type(value) == SQLITE_TEXT)
        return (const char *)sqlite3_value_text(value);
    const unsigned char *bytes = sqlite3_value_blob(value);
    size_t size = (size_t)sqlite3_value_bytes(value);
    *owned = memory_zeroed(size + 1, 2);
    for (size_t i = 0; i < size; i++)
        snprintf(*owned + 2 * i, 3, "%02x", bytes[i]);
    return *owned;
}

/* Such as the name of a call, which needs no care in any format. */
static bool is_word(const char *text)
{
    const char *at = text;
    while ((unsigned)((*at | 0x20) - 'a') < 26 || (unsigned)(*at - '0') < 10 || *at == '_')
        at++;
    return !*at && at > text;
}

static bool begins_formula(const char *text)
{
    text += strspn(text, " \"");
    for (size_t i = 0; i < sizeof FORMULA_STARTS / sizeof *FORMULA_STARTS; i++)
        if (strncmp(text, FORMULA_STARTS[i], strlen(FORMULA_STARTS[i])) == 0)
            return true;
    return false;
}

void cell_put_csv_text(struct parcel *out, const char *text, bool is_for_terminal)
{
    if (is_word(text)) {
        cell_put_text(out, text);
        return;
    }
    char *valid = is_for_terminal ? text_printable(text) : text_valid(text);
    const char *quote = !*valid || strpbrk(valid, "\", ;\t\r\n") ? "\"" : "";
    cell_put_text(out, quote);
    for (const char *at = valid; *at; at++) {
        if ((at == valid || (strchr(OTHER_SEPARATORS, at[-1]) && !strchr(OTHER_SEPARATORS, *at))) &&
            begins_formula(at))
            cell_put_text(out, "'");
        parcel_put(out, at, 1);
        parcel_put(out, at, *at == '"');
    }
    cell_put_text(out, quote);
    free(valid);
}

void cell_put_csv(struct parcel *out, sqlite3_value *value, bool is_for_terminal)
{
    char *owned = NULL;
    if (is_number(value))
        put_number(out, value);
    else if (sqlite3_value_type(value) != SQLITE_NULL)
        cell_put_csv_text(out, text_of(value, &owned), is_for_terminal);
    free(owned);
}

static int put_json(const char *bytes, size_t size, void *out)
{
    parcel_put(out, bytes, size);
    return 0;
}

void cell_put_json_text(struct parcel *out, const char *text)
{
    if (is_word(text)) {
        cell_put_text(out, "\"");
        cell_put_text(out, text);
        cell_put_text(out, "\"");
        return;
    }
    char *valid = text_valid(text);
    json_t *json = json_string(valid);
    json_dump_callback(json, put_json, out, JSON_ENCODE_ANY | JSON_ENSURE_ASCII);
    json_decref(json);
    free(valid);
}

void cell_put_json(struct parcel *out, sqlite3_value *value)
{
    char *owned = NULL;
    if (is_number(value) && isfinite(sqlite3_value_double(value)))
        put_number(out, value);
    else if (is_number(value) || sqlite3_value_type(value) == SQLITE_NULL)
        cell_put_text(out, "null");
    else
        cell_put_json_text(out, text_of(value, &owned));
    free(owned);
}

int cell_decimals(sqlite3_value *value)
{
    if (sqlite3_value_type(value) != SQLITE_FLOAT)
        return 0;
    double size = fabs(sqlite3_value_double(value));
    if (size >= LARGEST_IN_TABLE)
        return 0;
    double step = 1; /* in billionths, of the last digit that counts */
    while (size >= LARGEST_PLAIN * step)
        step *= 10;
    uint64_t fraction = (uint64_t)(round((size - floor(size)) * 1e9 / step) * step) % SECOND;
    return decimals_of(&fraction);
}

char *cell_shown(sqlite3_value *value, int decimals)
{
    int type = sqlite3_value_type(value);
    if (type == SQLITE_NULL)
        return memory_copy_text("NULL");
    if (type == SQLITE_INTEGER)
        return memory_format("%lld", sqlite3_value_int64(value));
    if (type == SQLITE_FLOAT) {
        double real = sqlite3_value_double(value) + 0.0;
        int own = cell_decimals(value);
        return real != 0 && (fabs(real) < SMALLEST_PLAIN || !own)
                   ? memory_format("%.6g", real)
                   : memory_format("%.*f", own > decimals ? own : decimals, real);
    }
    char *owned;
    char *printable = text_printable(text_of(value, &owned));
    free(owned);
    return printable;
}

size_t cell_width(const char *text)
{
    size_t width = 0;
    for (; *text; text++)
        width += (*text & 0xc0) != 0x80;
    return width;
}
