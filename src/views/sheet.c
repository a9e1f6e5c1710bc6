#include "views/sheet.h"

#include "base/units.h"
#include "views/explanation.h"

#include <string.h>

enum {
    USUAL_WIDTH = 100,
    NARROWEST = 20,
    LONGEST_COMMAND = 60,
    LONGEST_WHOLE_COMMAND = 4000,
};

struct sheet sheet_for(struct words *words, struct text_options options, FILE *out)
{
    options.width = options.width ? options.width : USUAL_WIDTH;
    return (struct sheet){words->study,
                          words,
                          out,
                          options,
                          options.colour ? "\033[1m" : "",
                          options.colour ? "\033[0m" : ""};
}

size_t sheet_shown(const struct sheet *sheet, size_t count, size_t most)
{
    return sheet->options.everything ? count : lesser(count, most);
}

void sheet_rest(const struct sheet *sheet, size_t count, size_t most)
{
    if (sheet_shown(sheet, count, most) < count)
        fprintf(sheet->out, "   and %zu more, which --all lists\n", count - most);
}

void sheet_wrap(const struct sheet *sheet, const char *label, const char *text)
{
    int indent = (int)strlen(label);
    for (size_t room = greater(advance(strlen(label), sheet->options.width), NARROWEST); *text;
         label = "") {
        const char *space = strlen(text) > room ? memrchr(text, ' ', room + 1) : NULL;
        size_t length = space ? (size_t)(space - text) : strlen(text);
        fprintf(sheet->out, "%-*s%.*s\n", indent, label, (int)length, text);
        text += length + (space != NULL);
    }
}

const char *sheet_title(const struct sheet *sheet)
{
    struct words *words = sheet->words;
    size_t longest = sheet->options.everything ? LONGEST_WHOLE_COMMAND : LONGEST_COMMAND;
    return words_format(words, "%s   %s   %s", explain_command(words, longest), explain_size(words),
                        words_duration(words, sheet->study->wall_s));
}
