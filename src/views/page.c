#include "views/page.h"

#include "views/page_data.h"
#include "views/text.h"

#include "base/memory.h"

#include <string.h>

/* cmake/bundle.cmake makes the file from those of page/. */
__asm__(".pushsection .rodata\n"
        "page_template: .incbin \"" PAGE_BUNDLE "\"\n"
        ".byte 0\n"
        ".popsection");
extern const char page_template[] __attribute__((visibility("hidden")));

static const char SIGNATURE[] = "<meta name=\"generator\" content=\"Rubato\">";

/* JSON may hold control characters and direction overrides, which would disguise a name. */
static void make_printable(json_t *value) /* NOLINT(misc-no-recursion): as deep as the data */
{
    if (json_is_string(value)) {
        char *printable = text_printable(json_string_value(value));
        json_string_set(value, printable);
        free(printable);
    }
    for (size_t i = 0; i < json_array_size(value); i++)
        make_printable(json_array_get(value, i));
    for (void *at = json_object_iter(value); at; at = json_object_iter_next(value, at))
        make_printable(json_object_iter_value(at));
}

/* Without a "<", nothing in the data can end its script element. */
static int write_in_script(const char *bytes, size_t size, void *out)
{
    for (size_t i = 0; i < size; i++) {
        if (bytes[i] == '<')
            fputs("\\u003c", out);
        else
            fputc_unlocked(bytes[i], out);
    }
    return 0;
}

static void write_data(struct page_contents contents, FILE *out)
{
    json_t *data = contents.data;
    make_printable(data);
    json_dump_callback(data, write_in_script, out, JSON_COMPACT | JSON_REAL_PRECISION(15));
    json_decref(data);
}

struct page_contents page_of_report(const struct study *study)
{
    char *report = NULL;
    size_t size = 0;
    FILE *memory = memory_stream(&report, &size);
    text_report(study, (struct text_options){0}, memory);
    memory_stream_close(memory);
    return (struct page_contents){page_data(study), report};
}

/* For mail programs, which show attachments without running their scripts. */
static void write_text(struct page_contents contents, FILE *out)
{
    char *report = contents.text;
    for (size_t i = 0; report[i]; i++) {
        if (report[i] == '<' || report[i] == '&')
            fputs(report[i] == '<' ? "&lt;" : "&amp;", out);
        else
            fputc(report[i], out);
    }
    free(report);
}

/* In the order in which page.html has them. */
static const struct slot {
    const char *mark;
    void (*write)(struct page_contents contents, FILE *out);
} SLOTS[] = {{"{{text}}", write_text}, {"{{data}}", write_data}};

void page_write(struct page_contents contents, FILE *out)
{
    const char *rest = page_template;
    for (size_t i = 0; i < COUNT_OF(SLOTS); i++) {
        const char *mark = strstr(rest, SLOTS[i].mark);
        fwrite(rest, 1, (size_t)(mark - rest), out);
        SLOTS[i].write(contents, out);
        rest = mark + strlen(SLOTS[i].mark);
    }
    fputs(rest, out);
}

bool page_recognise(const char *bytes, size_t size)
{
    return memmem(bytes, size, SIGNATURE, strlen(SIGNATURE));
}
