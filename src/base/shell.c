#include "base/shell.h"

#include "base/memory.h"

#include <string.h>

char *shell_word(const char *word)
{
    static const char PLAIN[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+./:,=@";
    if (*word && !word[strspn(word, PLAIN)])
        return memory_copy_text(word);
    char *quoted = memory_zeroed(strlen(word) + 1, sizeof "'\\''"), *end = quoted;
    *end++ = '\'';
    for (; *word; word++)
        end = *word == '\'' ? stpcpy(end, "'\\''") : mempcpy(end, word, 1);
    *end = '\'';
    return quoted;
}
