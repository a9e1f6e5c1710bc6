#include "format/append.h"
#include "format/newest.h"
#include "scratch.h"

#include <fcntl.h>
#include <sys/stat.h>

static void plant(const char *name, time_t when)
{
    char claim[64];
    snprintf(claim, sizeof claim, "%s/" CLAIM_FILE, name);
    mkdir(name, 0700);
    write_file(claim, "1");
    utimensat(AT_FDCWD, claim, (struct timespec[]){{when}, {when}}, 0);
}

TEST(the_newest_is_the_one_started_last_whatever_its_name)
{
    plant("a.rubato", 100);
    plant("middle", 300);
    plant("z.rubato", 200);
    write_file("a.rubato/" SYMBOLS_FILE, "written later");
    mkdir("no-recording.rubato", 0700);
    struct error error;
    char *name = recording_newest(&error);
    assert_string_equal(name, "middle");
    free(name);
}

TEST(without_one_the_message_says_how_to_make_one)
{
    struct error error;
    assert_null(recording_newest(&error));
    assert_says(error, "rubato run");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(the_newest_is_the_one_started_last_whatever_its_name),
        scratch_test(without_one_the_message_says_how_to_make_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
