#include "topology/lines.h"

#include "base/memory.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    LONGEST_LINE = 1 << 16
};

static char *trim(char *line)
{
    char *end = line + strcspn(line, "#");
    while (end > line && isspace((unsigned char)end[-1]))
        end--;
    *end = '\0';
    return line + strspn(line, " \t");
}

bool lines_read(const char *path, line_reader *read, void *context, struct error *error)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return error_set(error, "cannot read %s: %m", path);
    char *buffer = memory_zeroed(LONGEST_LINE, 1);
    bool good = true;
    for (size_t number = 1; good && fgets(buffer, LONGEST_LINE, file); number++) {
        struct error why = {"the line is too long, or is no text"};
        good = strchr(buffer, '\n') || feof(file);
        char *line = trim(buffer + (number == 1 && !strncmp(buffer, "\xef\xbb\xbf", 3) ? 3 : 0));
        if (!good || (*line && !read(line, context, &why)))
            good = error_set(error, "%s, line %zu: %s", path, number, why.message);
    }
    if (good && ferror(file))
        good = error_set(error, "cannot read %s: %m", path);
    free(buffer);
    fclose(file);
    return good;
}
