#include "format/samples.h"

#include "format/packed_number.h"

#include <math.h>

void sample_pack(struct sample_writer *writer, const struct packed_sample *sample)
{
    uint64_t step = sample->time >= writer->time ? (sample->time - writer->time) * 2
                                                 : (writer->time - sample->time) * 2 - 1;
    char *at = packed_put(
        packed_put(packed_put(packed_put(writer->at, sample->event), sample->lane), sample->cpu),
        sample->task);
    at = packed_put(packed_put(at, step), number_of_real(sample->value));
    *at = '\0';
    *writer = (struct sample_writer){at, sample->time};
}

bool sample_unpack(struct sample_reader *reader, struct packed_sample *sample)
{
    const char *at = reader->at;
    uint64_t event, lane, cpu, task, step, value;
    if (!packed_take(&at, &event) || !packed_take(&at, &lane) || !packed_take(&at, &cpu) ||
        !packed_take(&at, &task) || !packed_take(&at, &step) || !packed_take(&at, &value) ||
        (event | lane | cpu | task) > UINT32_MAX)
        return false;
    nanoseconds time = step % 2 ? reader->time - step / 2 - 1 : reader->time + step / 2;
    *sample = (struct packed_sample){(uint32_t)event, (uint32_t)lane, (uint32_t)cpu,
                                     (uint32_t)task,  time,           real_of_number(value)};
    *reader = (struct sample_reader){at, time};
    return isfinite(sample->value);
}
