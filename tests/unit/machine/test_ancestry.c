#include "base/array.h"
#include "machine/ancestry.h"
#include "scratch.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>

TEST(a_name_cannot_shift_the_fields)
{
    struct ancestor before, after;
    assert_true(ancestor_read(getpid(), &before));
    prctl(PR_SET_NAME, "a) Z 1 (b");
    assert_true(ancestor_read(getpid(), &after));
    assert_string_equal(after.name, "a) Z 1 (b");
    assert_int_equal(after.parent, getppid());
    assert_false(after.ended);
    assert_int_equal(ancestor_identity(&before), ancestor_identity(&after));
}

/* Starts `cat`, and returns once it echoes. Closing `*input` ends it. */
static pid_t start_with(char **variables, int *input)
{
    int in[2] = {0}, out[2] = {0};
    assert_int_equal(pipe2(in, O_CLOEXEC) | pipe2(out, O_CLOEXEC), 0);
    pid_t pid = fork();
    if (pid == 0) {
        dup2(in[0], STDIN_FILENO);
        dup2(out[1], STDOUT_FILENO);
        execle("/bin/cat", "cat", NULL, variables);
        _exit(EXIT_FAILURE);
    }
    close(in[0]);
    close(out[1]);
    char byte = 0;
    assert_int_equal(write(in[1], &byte, 1), 1);
    assert_int_equal(read(out[0], &byte, 1), 1);
    close(out[0]);
    *input = in[1];
    return pid;
}

TEST(every_variable_of_a_large_environment_is_found)
{
    enum {
        COUNT = 120,
        LONGEST = 300
    };
    static char entries[COUNT][LONGEST + 16];
    char *variables[COUNT + 1] = {0};
    uint64_t seed = 1;
    for (size_t i = 0; i < COUNT; i++) {
        /* Longer names come first, and values look like settings. */
        char *at = entries[i] + sprintf(entries[i], "V%zu=", COUNT - i);
        for (uint64_t left = random_below(&seed, LONGEST); left; left--)
            *at++ = "V1="[random_below(&seed, 3)];
        variables[i] = entries[i];
    }
    int input;
    pid_t pid = start_with(variables, &input);
    char name[16], value[LONGEST];
    for (size_t i = 0; i < COUNT; i++) {
        snprintf(name, sizeof name, "V%zu", COUNT - i);
        const char *expected = entries[i] + strlen(name) + 1;
        assert_true(ancestor_variable(pid, name, value, strlen(expected) + 1));
        assert_string_equal(value, expected);
        assert_false(ancestor_variable(pid, name, value, strlen(expected)));
    }
    assert_false(ancestor_variable(pid, "V", value, sizeof value));
    close(input);
    waitpid(pid, NULL, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        scratch_test(a_name_cannot_shift_the_fields),
        scratch_test(every_variable_of_a_large_environment_is_found),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
