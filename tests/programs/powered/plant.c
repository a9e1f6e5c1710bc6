/*
 * Plays the hardware of a replayed machine under RUBATO_SYSROOT.
 *
 *   plant tune STEPS   `compute` and `memory` take time and energy by the core frequency
 *   plant hold REGION  enters a region, says so, and waits there for its input to end
 *   plant flip         enters and leaves `memory` for ever
 *   plant burn         uses 100 W in `hot`, 20 W in `cold`, and many short `blink`s
 */
#include <rubato/region.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define COUNTER "/sys/class/powercap/intel-rapl:0/energy_uj"
#define POWER "/sys/class/hwmon/hwmon0/device/power1_average"
#define CEILING "/sys/devices/system/cpu/cpu0/cpufreq/scaling_max_freq"

static FILE *open_sys(const char *name, const char *mode)
{
    char path[1024];
    snprintf(path, sizeof path, "%s%s", getenv("RUBATO_SYSROOT"), name);
    FILE *file = fopen(path, mode);
    if (!file)
        abort();
    return file;
}

static double read_sys(const char *name)
{
    char text[32] = "";
    FILE *file = open_sys(name, "r");
    double value = fgets(text, sizeof text, file) ? strtod(text, NULL) : 0;
    fclose(file);
    return value;
}

static void use(double joules)
{
    double count = read_sys(COUNTER) + joules * 1e6;
    FILE *file = open_sys(COUNTER, "r+");
    fprintf(file, "%015.0f\n", count);
    fclose(file);
}

static void pass(const char *region, int is_bound_by_cores)
{
    rubato_begin(region);
    double speed = read_sys(CEILING) / 3e6,
           time_s = 0.002 / (is_bound_by_cores ? speed * speed : 1);
    usleep((unsigned)(time_s * 1e6));
    use(time_s * (60 + 40 * speed));
    rubato_end(region);
}

/* The power is steady from well before the region to well after it, however late it is read. */
static void burn(const char *region, long watts)
{
    FILE *file = open_sys(POWER, "r+");
    fprintf(file, "%012ld\n", watts * 1000000);
    fclose(file);
    usleep(150000);
    rubato_begin(region);
    for (int i = 0; i < 100; i++) {
        rubato_begin("blink");
        rubato_end("blink");
    }
    usleep(500000);
    rubato_end(region);
    usleep(150000);
}

int main(int argc, char **argv)
{
    const char *mode = argc > 1 ? argv[1] : "", *detail = argc > 2 ? argv[2] : "";
    if (!strcmp(mode, "burn")) {
        burn("hot", 100);
        burn("cold", 20);
    } else if (!strcmp(mode, "tune")) {
        for (long step = strtol(detail, NULL, 10); step > 0; step--) {
            pass("compute", 1);
            pass("memory", 0);
        }
    } else {
        do {
            rubato_begin(*detail ? detail : "memory");
            if (*detail && puts("inside") >= 0 && fflush(stdout) == 0)
                getchar();
            rubato_end(*detail ? detail : "memory");
        } while (!*detail);
    }
}
