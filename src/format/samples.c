#include "format/samples.h"

#include <math.h>

/* One more than the number is written, so that no byte is 0. */
static char *put(char *at, uint64_t number)
{
    for (number++; number > 0x7f; number >>= 7)
        *at++ = (char)(number | 0x80);
    *at++ = (char)number;
    return at;
}

void sample_pack(struct sample_writer *writer, const struct packed_sample *sample)
{
    uint64_t step = sample->time >= writer->time ? (sample->time - writer->time) * 2
                                                 : (writer->time - sample->time) * 2 - 1;
    char *at = put(put(put(put(writer->at, sample->event), sample->lane), sample->cpu), sample->task);
    at = put(put(at, step), number_of_real(sample->value));
    *at = '\0';
    *writer = (struct sample_writer){at, sample->time};
}

static inline bool take(const char **at, uint64_t *number)
{
    uint64_t sum = 0;
    for (unsigned shift = 0; shift < 64 && **at; shift += 7) {
        uint8_t byte = (uint8_t)(*at)++[0];
        sum |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80) {
            *number = sum - 1;
            return true;
        }
    }
    return false;
}

bool sample_unpack(struct sample_reader *reader, struct packed_sample *sample)
{
    const char *at = reader->at;
    uint64_t event, lane, cpu, task, step, value;
    if (!take(&at, &event) || !take(&at, &lane) || !take(&at, &cpu) || !take(&at, &task) ||
        !take(&at, &step) || !take(&at, &value) || (event | lane | cpu | task) > UINT32_MAX)
        return false;
    nanoseconds time = step % 2 ? reader->time - step / 2 - 1 : reader->time + step / 2;
    *sample = (struct packed_sample){(uint32_t)event, (uint32_t)lane, (uint32_t)cpu,
                                     (uint32_t)task,  time,           real_of_number(value)};
    *reader = (struct sample_reader){at, time};
    return isfinite(sample->value);
}
