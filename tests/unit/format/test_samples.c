#include "check.h"
#include "format/samples.h"

#include <math.h>
#include <stdlib.h>

enum {
    SAMPLES = 5000
};

static uint64_t of_any_size(uint64_t *seed, unsigned bits)
{
    return random_next(seed) >> (63 - random_below(seed, bits)) >> random_below(seed, 2);
}

TEST(test_packed_samples_come_back_as_they_were)
{
    static struct packed_sample samples[SAMPLES];
    static char text[SAMPLES * PACKED_SAMPLE_LIMIT];
    struct sample_writer writer = {text};
    uint64_t seed = 9;
    for (struct packed_sample *each = samples; each < samples + SAMPLES; each++) {
        double value = ldexp(random_between(&seed, -1, 1), (int)random_below(&seed, 80));
        *each = (struct packed_sample){
            (uint32_t)of_any_size(&seed, 32), (uint32_t)of_any_size(&seed, 32),
            (uint32_t)of_any_size(&seed, 32), (uint32_t)of_any_size(&seed, 32),
            of_any_size(&seed, 62),           seed % 2 ? round(value) : value};
        const char *before = writer.at;
        sample_pack(&writer, each);
        assert_in_range(writer.at - before, 6, PACKED_SAMPLE_LIMIT - 1);
    }
    assert_int_equal(strlen(text), writer.at - text);
    struct sample_reader reader = {text};
    struct packed_sample sample;
    for (size_t i = 0; i < SAMPLES; i++) {
        assert_true(sample_unpack(&reader, &sample));
        assert_memory_equal(&sample, &samples[i], sizeof sample);
    }
    assert_false(sample_unpack(&reader, &sample));
}

TEST(test_the_bytes_are_those_of_the_manual)
{
    char text[2 * PACKED_SAMPLE_LIMIT];
    struct sample_writer writer = {text};
    sample_pack(&writer, &(struct packed_sample){0, 1, 2, 3, 100, 2.0});
    sample_pack(&writer, &(struct packed_sample){.time = 99});
    assert_string_equal(text, "\x01\x02\x03\x04\xc9\x01\x41"
                              "\x01\x01\x01\x01\x02\x01");
}

TEST(test_any_text_unpacks_to_finite_values_within_its_end)
{
    uint64_t seed = 2;
    size_t found = 0;
    for (int round = 0; round < 20000; round++) {
        size_t length = random_below(&seed, 40);
        char *text = calloc(length + 1, 1);
        for (size_t i = 0; i < length; i++)
            text[i] = (char)(1 + random_below(&seed, 255));
        struct sample_reader reader = {text};
        for (struct packed_sample sample; sample_unpack(&reader, &sample); found++)
            assert_true(isfinite(sample.value));
        assert_true(reader.at <= text + length);
        free(text);
    }
    assert_true(found > 1000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_packed_samples_come_back_as_they_were),
        cmocka_unit_test(test_the_bytes_are_those_of_the_manual),
        cmocka_unit_test(test_any_text_unpacks_to_finite_values_within_its_end),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
