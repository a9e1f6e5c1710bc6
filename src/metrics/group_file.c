/* Finds and reads groups. The format is LIKWID's, with INCLUDE, DEFINE and encodings added. */
#include "metrics/group.h"

#include "base/memory.h"
#include "base/text.h"

#include "machine/variables.h"
#include "metrics/likwid.h"

#include <ctype.h>
#include <dirent.h>
#include <stdio.h>
#include <sys/stat.h>

#define BLANKS " \t\r\n"
#define SUFFIX ".txt"

enum {
    LARGEST_FILE = 1 << 20,
    MOST_FILES = 64,
};

typedef ARRAY(char *) text_list;

struct reader {
    struct shelf shelf;
    text_list folders; /* in the order in which they are searched */
    text_list read;    /* each file is read once */
    bool lacks_part;
    struct group *group;
    struct error *error;
};

enum section {
    OUTSIDE,
    EVENTSET,
    DEFINE,
    METRICS,
    LONG,
    SHORT,
    INCLUDE,
    KEYWORDS
};

static void texts_free(text_list *texts)
{
    FOR_EACH (text, texts)
        free(*text);
    free(texts->items);
}

static text_list folders_of(struct shelf shelf)
{
    text_list folders = {0};
    if (variable_text("RUBATO_GROUPS"))
        *ARRAY_ADD(&folders) = memory_copy_text(variable_text("RUBATO_GROUPS"));
    char *own = variable_text("HOME") ? memory_format("%s/.likwid/groups", getenv("HOME")) : NULL;
    for (int shipped = !own; shipped <= 1; shipped++)
        for (const char *at = shelf.processor->folders; *at;
             at += strcspn(at, " "), at += *at == ' ')
            *ARRAY_ADD(&folders) =
                memory_format("%s/%.*s", shipped ? shelf.shipped : own, (int)strcspn(at, " "), at);
    *ARRAY_ADD(&folders) = memory_format("%s/any", shelf.shipped);
    free(own);
    return folders;
}

static text_list files_in(const char *folder)
{
    text_list names = {0};
    DIR *listing = opendir(folder);
    for (struct dirent *entry; listing && (entry = readdir(listing));)
        *ARRAY_ADD(&names) = memory_copy_text(entry->d_name);
    if (listing)
        closedir(listing);
    return names;
}

/* In either case. The caller frees the path. */
static char *find_file(struct reader *reader, const char *name)
{
    char *path = NULL;
    for (size_t i = 0; i < reader->folders.count && !path; i++) {
        text_list files = files_in(reader->folders.items[i]);
        FOR_EACH (file, &files)
            if (!path && !strcasecmp(*file, name))
                path = memory_format("%s/%s", reader->folders.items[i], *file);
        texts_free(&files);
        if (path && i + 1 < reader->folders.count && (i || !variable_text("RUBATO_GROUPS")))
            reader->group->is_portable = false;
    }
    return path;
}

static char *trim(char *text)
{
    text += strspn(text, BLANKS);
    for (size_t length = strlen(text); length && strchr(BLANKS, text[length - 1]);)
        text[--length] = '\0';
    return text;
}

/* Cuts off the first word, and leaves the trimmed rest. */
static char *cut_word(char **rest)
{
    char *word = strsep(rest, BLANKS);
    *rest = *rest ? trim(*rest) : word + strlen(word);
    return word;
}

static bool read_event(struct group *group, char *line, struct error *error)
{
    const char *label = cut_word(&line);
    const char *name = cut_word(&line);
    const char *encoding = cut_word(&line);
    if (!*name || *line || !isalpha((unsigned char)*label))
        return error_set(error, "an event's line is COUNTER EVENT [ENCODING]");
    return group_add_event(group, label, name, *encoding ? encoding : NULL, error);
}

/* LIKWID takes the last word for the formula. Words that operators join are taken too. */
static char *formula_start(char *line)
{
    char *start = line + strlen(line);
    for (int open = 0; start > line; start--) {
        open += (*start == ')') - (*start == '(');
        if (!strchr(BLANKS, start[-1]) || strchr(BLANKS, *start) || open > 0)
            continue;
        const char *before = start - 1;
        while (before > line && strchr(BLANKS, *before))
            before--;
        bool joins = strchr("+*/", *start) || (*start == '-' && strchr(BLANKS, start[1]));
        if (!joins && !strchr("+-*/", *before))
            break;
    }
    return start;
}

static bool read_metric(struct group *group, char *line, bool hidden, const char *origin,
                        struct error *error)
{
    char *text = hidden ? line + strcspn(line, BLANKS) : formula_start(line);
    if (text == line || !*text)
        return error_set(error, "a metric's line is NAME FORMULA, with its parentheses in pairs");
    if (group->metrics.count == MOST_GROUP_METRICS)
        return error_set(error, "a group has at most %d metrics", MOST_GROUP_METRICS);
    struct metric *metric = ARRAY_ADD(&group->metrics);
    *metric = (struct metric){
        .hidden = hidden, .text = memory_copy_text(trim(text)), .origin = memory_copy_text(origin)};
    *text = '\0';
    size_t length = strlen(trim(line));
    char *unit = line[length - 1] == ']' ? strrchr(line + 1, '[') : NULL;
    if (unit)
        *unit++ = line[length - 1] = '\0';
    metric->unit = memory_copy_text(unit ? unit : "");
    metric->name = memory_copy_text(trim(line));
    return true;
}

/* An included file is finished first, and its text goes after the including one's. */
static void prepend_help(struct group *group, const char *text)
{
    char *help = memory_format("%s\n%s", text, group->help ? group->help : "");
    free(group->help);
    group->help = help;
}

/* Only SHORT and INCLUDE have more on their line, so a metric may be called "Long waits". */
static enum section keyword_of(const char *line, enum section section)
{
    static const char *const WORDS[KEYWORDS] = {"",     "EVENTSET", "DEFINE", "METRICS",
                                                "LONG", "SHORT",    "INCLUDE"};
    size_t length = strcspn(line, BLANKS);
    for (enum section i = EVENTSET; i < KEYWORDS; i++) {
        bool fits = !line[length] ||
                    (i >= SHORT && (section == OUTSIDE || !strncmp(line, WORDS[i], length)));
        if (fits && length == strlen(WORDS[i]) && !strncasecmp(line, WORDS[i], length))
            return i;
    }
    return OUTSIDE;
}

/* NOLINTBEGIN(misc-no-recursion): MOST_FILES bounds it */
static bool read_file(struct reader *reader, const char *path);

/* A file's own folder comes last, so that a processor can replace a shared part. */
static bool include(struct reader *reader, const char *name, const char *from, const char *origin)
{
    char *path = find_file(reader, name);
    if (!path)
        path = memory_format("%.*s%s", (int)(text_basename(from) - from), from, name);
    struct stat status;
    reader->lacks_part = !*name || stat(path, &status) != 0;
    bool read = reader->lacks_part
                    ? error_set(reader->error, "%s: there is no `%s` to include", origin, name)
                    : read_file(reader, path);
    free(path);
    return read;
}

static bool read_line(struct reader *reader, char *line, enum section *section, const char *path,
                      const char *origin)
{
    struct group *group = reader->group;
    enum section keyword = keyword_of(line, *section);
    if (keyword == SHORT || keyword == INCLUDE)
        cut_word(&line);
    if (keyword == SHORT && !group->summary && !strcmp(path, reader->read.items[0]))
        group->summary = memory_copy_text(line);
    if (keyword == INCLUDE)
        return include(reader, line, path, origin);
    if (keyword != OUTSIDE) {
        *section = keyword == SHORT ? *section : keyword;
        return true;
    }
    struct error reason = {"SHORT, EVENTSET, METRICS or LONG must come first"};
    return (*section == EVENTSET
                ? read_event(group, line, &reason)
                : *section != OUTSIDE &&
                      read_metric(group, line, *section == DEFINE, origin, &reason)) ||
           error_set(reader->error, "%s: %s", origin, reason.message);
}

/* The caller frees it. */
static char *content_of(const char *path, struct error *error)
{
    FILE *file = fopen(path, "re");
    char *content = memory_zeroed(LARGEST_FILE + 2, 1);
    size_t size = file ? fread(content, 1, LARGEST_FILE + 1, file) : 0;
    bool read = !file || ferror(file) ? error_set(error, "cannot read %s: %m", path)
                : size > LARGEST_FILE
                    ? error_set(error, "%s is larger than a group may be, 1 MiB", path)
                : strlen(content) != size ? error_set(error, "%s is not UTF-8 text", path)
                                          : true;
    if (file)
        fclose(file);
    if (!read)
        free(content);
    return read ? content : NULL;
}

static bool read_file(struct reader *reader, const char *path)
{
    FOR_EACH (earlier, &reader->read)
        if (!strcmp(*earlier, path))
            return true;
    if (reader->read.count == MOST_FILES)
        return error_set(reader->error, "%s: a group includes at most %d files", path, MOST_FILES);
    *ARRAY_ADD(&reader->read) = memory_copy_text(path);
    char *content = content_of(path, reader->error);
    if (!content)
        return false;
    char *rest = content + (strncmp(content, "\xef\xbb\xbf", 3) ? 0 : 3);
    const char *line_end = strchr(content, '\n') ? "\n" : "\r";
    enum section section = OUTSIDE;
    bool read = true;
    for (size_t number = 1; rest && read && section != LONG; number++) {
        char *line = trim(strsep(&rest, line_end));
        char *origin = memory_format("%s:%zu", path, number);
        read = !*line || *line == '#' || read_line(reader, line, &section, path, origin);
        free(origin);
    }
    if (read && rest)
        prepend_help(reader->group, trim(rest));
    free(content);
    return read;
}

/* NOLINTEND(misc-no-recursion) */

static bool read_list(struct group *group, const char *list, struct error *error)
{
    group->is_list = true;
    for (bool more = true; more; list += event_name_length(list), more = *list++ == ',') {
        char *copy = memory_format("%.*s", (int)event_name_length(list), list);
        char *name = trim(copy);
        char *mark = likwid_counter_mark(name);
        if (mark)
            *mark++ = '\0';
        bool added = group_add_event(group, mark ? mark : "", name, NULL, error);
        free(copy);
        if (!added)
            return false;
    }
    return true;
}

static bool load(struct reader *reader, const char *text)
{
    struct group *group = reader->group;
    *group = (struct group){.is_portable = true};
    char *file = memory_format("%s" SUFFIX, text);
    char *path = find_file(reader, file);
    free(file);
    const char *suffix = strrchr(text, '.');
    struct stat status;
    if (!path && (*text == '/' || *text == '.' || (suffix && !strcasecmp(suffix, SUFFIX)) ||
                  (strchr(text, '/') && stat(text, &status) == 0 && !S_ISDIR(status.st_mode))))
        path = memory_copy_text(text);
    if (!path) {
        group->name = memory_copy_text(text);
        return read_list(group, text, reader->error);
    }
    const char *base = text_basename(path);
    group->name = memory_format(
        "%.*s",
        (int)(strrchr(base, '.') > base ? (size_t)(strrchr(base, '.') - base) : strlen(base)),
        base);
    bool read =
        read_file(reader, path) && group_compile(group, reader->error) &&
        (group->events.count || error_set(reader->error, "%s has no events under EVENTSET", path));
    if (reader->lacks_part && !strncmp(path, reader->shelf.shipped, strlen(reader->shelf.shipped)))
        error_set(
            reader->error,
            "the group %s is not offered for this processor; `rubato stat -a` lists those that are",
            group->name);
    else
        reader->lacks_part = false;
    free(path);
    return read;
}

static bool load_from(struct shelf shelf, const char *text, struct group *group,
                      struct error *error, bool *lacks_part)
{
    struct reader reader = {shelf, folders_of(shelf), .group = group, .error = error};
    bool loaded = load(&reader, text);
    *lacks_part = reader.lacks_part;
    texts_free(&reader.folders);
    texts_free(&reader.read);
    return loaded;
}

bool group_load(struct shelf shelf, const char *text, struct group *group, struct error *error)
{
    return load_from(shelf, text, group, error, &(bool){0});
}

static int compare_names(const void *a, const void *b)
{
    return strcasecmp(*(char *const *)a, *(char *const *)b);
}

void group_list(struct shelf shelf, void (*visit)(const char *name, void *context), void *context)
{
    text_list folders = folders_of(shelf);
    text_list names = {0};
    FOR_EACH (folder, &folders) {
        text_list files = files_in(*folder);
        FOR_EACH (file, &files) {
            const char *suffix = strrchr(*file, '.');
            if (suffix && !strcasecmp(suffix, SUFFIX))
                *ARRAY_ADD(&names) = memory_format("%.*s", (int)(suffix - *file), *file);
        }
        texts_free(&files);
    }
    ARRAY_SORT(&names, compare_names);
    FOR_EACH (name, &names) {
        struct group group;
        bool lacks_part;
        if (name > names.items && !compare_names(name, name - 1))
            continue;
        load_from(shelf, *name, &group, &(struct error){0}, &lacks_part);
        group_free(&group);
        if (!lacks_part)
            visit(*name, context);
    }
    texts_free(&names);
    texts_free(&folders);
}
