/* Describes another machine's PMUs under the current directory. */
#pragma once

#include "scratch.h"

#include <sys/stat.h>

#define PMUS "bus/event_source/devices/"

/* `name` is under /sys. */
static inline void replay(const char *name, const char *text)
{
    char path[256];
    snprintf(path, sizeof path, "sys/%s", name);
    for (char *slash = path; (slash = strchr(slash, '/')); *slash++ = '/') {
        *slash = '\0';
        mkdir(path, 0700);
    }
    write_file(path, text);
    setenv("RUBATO_SYSROOT", ".", 1);
}

/* Only the large cores know `slots`. */
static inline void replay_hybrid(void)
{
    replay(PMUS "cpu_atom/type", "10\n");
    replay(PMUS "cpu_atom/cpus", "16-23\n");
    replay(PMUS "cpu_core/type", "4\n");
    replay(PMUS "cpu_core/cpus", "0-15\n");
    replay(PMUS "cpu_core/format/umask", "config:8-15\n");
    replay(PMUS "cpu_core/events/slots", "umask=0x4\n");
}

/* Two sockets, with two memory channels each. */
static inline void replay_channels(void)
{
    static const char *const FILES[][2] = {
        {"cpumask", "0,8\n"},
        {"format/event", "config:0-7\n"},
        {"format/umask", "config:8-15\n"},
        {"events/cas_count_read", "event=0x04,umask=0x0f\n"},
        {"events/cas_count_read.scale", "6.103515625e-5\n"},
        {"events/cas_count_read.unit", "MiB\n"},
    };
    for (size_t i = 0; i < 2 * sizeof FILES / sizeof *FILES; i++) {
        char name[128];
        snprintf(name, sizeof name, PMUS "uncore_imc_%zu/%s", i % 2, FILES[i / 2][0]);
        replay(name, FILES[i / 2][1]);
    }
    replay(PMUS "uncore_imc_0/type", "20\n");
    replay(PMUS "uncore_imc_1/type", "21\n");
    replay(PMUS "uncore_imc_free_running_0/type", "22\n");
    replay("devices/system/cpu/cpu0/topology/physical_package_id", "0\n");
    replay("devices/system/cpu/cpu8/topology/physical_package_id", "1\n");
    replay("devices/system/cpu/cpu9/topology/physical_package_id", "1\n");
}
