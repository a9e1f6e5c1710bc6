#include "format/recording.h"

#include "base/memory.h"
#include "base/shared.h"
#include "format/contents.h"

#include <stdlib.h>

struct recording *recording_open(const char *directory, struct error *error)
{
    return recording_open_with(&TEAM_OF_ONE, directory, error);
}

struct recording *recording_open_with(const struct team *team, const char *directory,
                                      struct error *error)
{
    struct recording *recording = memory_zeroed(1, sizeof *recording);
    recording->directory = memory_copy_text(directory);
    recording->team = team;
    pthread_mutex_init(&recording->asking, NULL);
    if (contents_find(recording, error))
        return recording;
    recording_close(recording);
    return NULL;
}

void recording_close(struct recording *recording)
{
    if (!recording)
        return;
    contents_dismiss(recording);
    for (size_t kind = 0; kind < KINDS; kind++) {
        FOR_EACH (writer, &recording->writers[kind]) {
            digest_free(&writer->digest);
            free(writer->places.items);
        }
        free(recording->writers[kind].items);
    }
    FOR_EACH (file, &recording->files)
        free(file->path);
    free(recording->files.items);
    free(recording->directory);
    pthread_mutex_destroy(&recording->asking);
    free(recording);
}

const char *recording_directory(const struct recording *recording)
{
    return recording->directory;
}

const struct team *recording_team(const struct recording *recording)
{
    return recording->team;
}

struct damage recording_damage(const struct recording *recording)
{
    struct damage damage = recording->damage;
    FOR_EACH (writer, &recording->writers[BLOCK_PROCESS])
        damage.blocks += PEEK(writer->unreadable);
    return damage;
}

size_t recording_writers(const struct recording *recording, enum block_kind kind)
{
    return recording->writers[kind].count;
}

size_t recording_task(const struct recording *recording, size_t writer)
{
    return recording->files.items[recording->writers[BLOCK_PROCESS].items[writer].all.file].task;
}

static void read_digest(const struct writer *writer, struct stream *stream)
{
    *stream = (struct stream){.start_ns = writer->all.start_ns, .end_ns = writer->all.end_ns};
    uint8_t *bytes = digest_rows(&writer->digest, &stream->tables);
    *ARRAY_ADD(&stream->buffers) = bytes;
}

void recording_read_digest(const struct recording *recording, size_t writer, struct stream *stream)
{
    read_digest(&recording->writers[BLOCK_PROCESS].items[writer], stream);
}

void recording_read(struct recording *recording, enum block_kind kind, size_t writer,
                    struct stream *stream)
{
    if (kind == BLOCK_PROCESS)
        recording_read_tables(recording, writer, ALL_TABLES, stream);
    else
        read_digest(&recording->writers[kind].items[writer], stream);
}

void recording_read_process(struct recording *recording, size_t writer, enum extent extent,
                            struct stream *stream)
{
    static const table_set LEFT_OUT[] = {
        [EXTENT_NO_USAGES] = TABLE_BIT(usage),
        [EXTENT_NO_WINDOWS] = TABLE_BIT(window) | TABLE_BIT(activity) | TABLE_BIT(usage),
    };
    recording_read_tables(recording, writer, ~LEFT_OUT[extent], stream);
}

void stream_clear(struct stream *stream)
{
    tables_clear(&stream->tables);
    stream->window_starts.count = 0;
}

void stream_free(struct stream *stream)
{
    tables_free(&stream->tables);
    FOR_EACH (buffer, &stream->buffers)
        free(*buffer);
    free(stream->buffers.items);
    free(stream->window_starts.items);
    *stream = (struct stream){0};
}
