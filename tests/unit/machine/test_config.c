#include "base/array.h"
#include "machine/variables.h"
#include "scratch.h"

static struct config config;

/* As "VARIABLE=value|..." without the prefix. */
static const char *settings_of(const char *text)
{
    static char all[4096];
    struct error error;
    write_file("a.conf", text);
    if (!config_read("a.conf", &config, &error))
        fail_msg("%s", error.message);
    all[0] = '\0';
    for (const struct setting *each = config.settings; each < config.settings + config.count;
         each++)
        if (each->variable[0])
            snprintf(all + strlen(all), sizeof all - strlen(all), "%s=%s|",
                     each->variable + strlen(VARIABLE_PREFIX), each->value);
    return all;
}

TEST(test_the_keys_of_parsec_stand_for_their_counterparts)
{
    setenv("HOME", "/home/ada", true);
    assert_string_equal(settings_of("# PaRSEC\nprofile_filename = ~/run\nmca_pins = papi\n"
                                    "pins_papi = 1\npins_papi_event = old\n"
                                    "pins_papi_event = S*:C*:F1:PAPI_L1_ICM,C0:b\n"),
                        "OUTPUT=/home/ada/run|EVENT=S*:C*:F1:PAPI_L1_ICM,C0:b|");
    assert_string_equal(settings_of("profile_filename = <app>"), "OUTPUT=|");
}

TEST(test_line_ends_marks_letter_case_quotes_and_blanks_change_nothing)
{
    static const char *const TEXTS[] = {
        "event = a\ntrace-time = 1-2\noutput = run#1\n",
        "\ufeffevent=a\r\n\r\nTRACE_TIME\t=\t1-2  \r\nOutput = 'run#1'\r\n",
        ("  RUBATO_EVENT = \"a\" # first\r\rTrace-Time\u00a0= 1-2 # = second\r# no = "
         "key\routput=run#1"),
    };
    for (size_t i = 0; i < COUNT_OF(TEXTS); i++)
        assert_string_equal(settings_of(TEXTS[i]), "EVENT=a|TRACE_TIME=1-2|OUTPUT=run#1|");
}

TEST(test_a_no_break_space_in_quotes_is_kept)
{
    assert_string_equal(
        settings_of("output\u00a0=\u00a0\"a\u00a0b\"\u00a0# it's\nevent = it's\u00a0"),
        "OUTPUT=a\u00a0b|EVENT=it's|");
}

TEST(test_lists_add_up_and_other_keys_take_their_last_value)
{
    assert_string_equal(settings_of("event = a\nfunction = f=x,y\ntrace = yes\nevent = b\n"
                                    "function = g\ntrace = False\noutput = no\n"),
                        "EVENT=a,b|FUNCTION=f=x,y;g|TRACE=0|OUTPUT=no|");
}

TEST(test_a_wrong_file_is_refused_with_its_line)
{
    static const char *const CASES[][2] = {
        {"a = 1\r\n\r\njust words\r\n", "a.conf:3: expected `key = value`"},
        {"= 1", "a.conf:1: expected"},
        {"a # = 1", "a.conf:1: expected"},
        {"\na = \"open", "a.conf:2: a value that starts with a quote"},
    };
    struct error error;
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        write_file("a.conf", CASES[i][0]);
        assert_false(config_read("a.conf", &config, &error));
        assert_says(error, CASES[i][1]);
        assert_int_equal(config.count, 0);
    }
    assert_false(config_read("/dev/zero", &config, &error));
    assert_says(error, "at most 64 KiB");
    assert_false(config_read(".", &config, &error));
    assert_says(error, "Is a directory");
    assert_false(config_read("/proc/self/cmdline", &config, &error));
    assert_says(error, "not text");
}

TEST(test_any_text_is_refused_or_gives_distinct_variables)
{
    static const char *const PIECES[] = {"event", "output", "=", "=", " ",
                                         "\n",    "\r",     "#", "'", "~/"};
    uint64_t seed = 5;
    size_t settings = 0;
    for (int round = 0; round < 3000; round++) {
        char text[128] = "";
        for (size_t left = random_below(&seed, 16); left; left--)
            snprintf(text + strlen(text), sizeof text - strlen(text), "%s",
                     PIECES[random_below(&seed, COUNT_OF(PIECES))]);
        write_file("a.conf", text);
        config_read("a.conf", &config, &(struct error){0});
        settings += config.count;
        for (size_t i = 0; i < config.count; i++) {
            assert_null(strpbrk(config.settings[i].value, "\r\n"));
            for (size_t j = 0; j < i; j++)
                assert_string_not_equal(config.settings[i].variable, config.settings[j].variable);
        }
    }
    assert_true(settings > 300);
}

TEST(test_an_adopted_file_stands_behind_the_variables)
{
    write_file("a.conf", "event = a\noutput = b\n");
    set_variables("RUBATO_CONFIG=a.conf RUBATO_OUTPUT=c");
    config_adopt();
    assert_string_equal(variable_text(EVENT_VARIABLE), "a");
    assert_string_equal(variable_text(OUTPUT_VARIABLE), "c");
    assert_null(variable_text(STORE_VARIABLE));
    assert_null(config_failure());
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(test_the_keys_of_parsec_stand_for_their_counterparts),
        scratch_test(test_line_ends_marks_letter_case_quotes_and_blanks_change_nothing),
        scratch_test(test_a_no_break_space_in_quotes_is_kept),
        scratch_test(test_lists_add_up_and_other_keys_take_their_last_value),
        scratch_test(test_a_wrong_file_is_refused_with_its_line),
        scratch_test(test_any_text_is_refused_or_gives_distinct_variables),
        scratch_test(test_an_adopted_file_stands_behind_the_variables),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
