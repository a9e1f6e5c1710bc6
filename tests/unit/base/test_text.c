#include "base/array.h"
#include "base/text.h"
#include "check.h"

#include <iconv.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

enum {
    LONGEST = 12
};

/* glibc's converter is the witness. Returns how many characters there are, or -1 if invalid. */
static long characters_of(char *text, uint32_t *codes, size_t capacity)
{
    iconv_t converter = iconv_open("UTF-32LE", "UTF-8");
    assert_int_not_equal((intptr_t)converter, -1);
    size_t left = strlen(text);
    size_t room = capacity * sizeof *codes;
    char *end = (char *)codes;
    bool valid = iconv(converter, &text, &left, &end, &room) == 0;
    iconv_close(converter);
    return valid ? (long)(capacity - room / sizeof *codes) : -1;
}

/* Bytes from the edges of UTF-8's ranges. None is a backslash, so escapes can be undone. */
static void random_text(uint64_t *seed, char *text)
{
    static const char BYTES[] = "a\n\x1b\x7f\x80\x81\x8f\x90\x9b\x9f\xa0\xa6\xae\xbf\xc0\xc2\xdf"
                                "\xe0\xe2\xed\xef\xf0\xf4\xf5\xff";
    size_t length = random_below(seed, LONGEST + 1);
    for (size_t i = 0; i < length; i++)
        text[i] = BYTES[random_below(seed, sizeof BYTES - 1)];
    text[length] = '\0';
}

static void assert_spells(const char *escaped, const char *text)
{
    for (; *text; text++) {
        bool is_escape = *escaped == '\\';
        long byte = is_escape ? strtol((char[]){escaped[2], escaped[3], 0}, NULL, 16)
                              : (unsigned char)*escaped;
        assert_int_equal(byte, (unsigned char)*text);
        escaped += is_escape ? strlen("\\xNN") : 1;
    }
    assert_string_equal(escaped, "");
}

TEST(test_any_bytes_become_valid_and_none_is_lost)
{
    uint64_t seed = 1;
    for (size_t round = 0; round < 20000; round++) {
        char text[LONGEST + 1];
        uint32_t codes[4 * LONGEST];
        random_text(&seed, text);
        char *valid = text_valid(text);
        char *printable = text_printable(text);
        assert_spells(valid, text);
        assert_spells(printable, text);
        assert_true(characters_of(valid, codes, COUNT_OF(codes)) >= 0);
        assert_int_equal(strcmp(valid, text) == 0,
                         characters_of(text, codes, COUNT_OF(codes)) >= 0);
        long count = characters_of(printable, codes, COUNT_OF(codes));
        assert_true(count >= 0);
        for (long i = 0; i < count; i++)
            assert_true(codes[i] >= 0xa0 || (codes[i] >= ' ' && codes[i] <= '~'));
        free(valid);
        free(printable);
    }
}

TEST(test_only_what_steers_a_terminal_is_escaped)
{
    static const char *const CASES[][2] = {
        {"größe 計算 🎻", "größe 計算 🎻"},
        {"\x1b[2J", "\\x1b[2J"},
        {"\xc2\x9b", "\\xc2\\x9b"},
        {"\xe2\x80\xaez\xe2\x80\xac", "\\xe2\\x80\\xaez\\xe2\\x80\\xac"},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        char *printable = text_printable(CASES[i][0]);
        assert_string_equal(printable, CASES[i][1]);
        free(printable);
    }
}

TEST(test_a_basename_follows_the_last_slash)
{
    assert_string_equal(text_basename("/usr/bin/lmp"), "lmp");
    assert_string_equal(text_basename("lmp"), "lmp");
    assert_string_equal(text_basename("bin/"), "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_any_bytes_become_valid_and_none_is_lost),
        cmocka_unit_test(test_only_what_steers_a_terminal_is_escaped),
        cmocka_unit_test(test_a_basename_follows_the_last_slash),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
