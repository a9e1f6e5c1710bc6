#include "check.h"
#include "views/scribe.h"

#include <inttypes.h>

static void assert_like_printf(uint64_t number)
{
    char ours[128], theirs[128];
    char *at = put_signed(PUT(put_number(ours, number), " "), (int64_t)number);
    *put_fixed(PUT(put_fixed(PUT(at, " "), number, 3), " "), number, 9) = '\0';
    snprintf(theirs, sizeof theirs,
             "%" PRIu64 " %" PRId64 " %" PRIu64 ".%03" PRIu64 " %" PRIu64 ".%09" PRIu64, number,
             (int64_t)number, number / 1000, number % 1000, number / 1000000000,
             number % 1000000000);
    assert_string_equal(ours, theirs);
}

TEST(test_numbers_are_written_as_printf_writes_them)
{
    uint64_t seed = 1;
    for (int i = 0; i < 20000; i++)
        assert_like_printf(random_next(&seed) >> i % 64);
    for (uint64_t power = 1, i = 0; i < 20; power *= 10, i++) {
        assert_like_printf(power - 1);
        assert_like_printf(power);
    }
    assert_like_printf(UINT64_C(1) << 63);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_numbers_are_written_as_printf_writes_them),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
