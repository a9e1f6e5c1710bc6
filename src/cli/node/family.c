#include "cli/node/family.h"

#include "base/memory.h"
#include "base/text.h"

#include <elf.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct sign {
    const char *pattern;
    enum family family;
};

static const struct sign LIBRARIES[] = {
    {"libmpi.so.12", FAMILY_MPICH},
    {"libmpich*", FAMILY_MPICH},
    {"libmpifort.*", FAMILY_MPICH},
    {"libmpi.so.[2-9]0", FAMILY_OPEN_MPI},
    {"libmpi_mpifh.*", FAMILY_OPEN_MPI},
    {"libmpi_usempi*", FAMILY_OPEN_MPI},
    {0},
};

static const struct sign LAUNCHERS[] = {
    {"srun", FAMILY_SLURM},          {"*.hydra", FAMILY_MPICH},      {"*.mpich", FAMILY_MPICH},
    {"[op]rterun", FAMILY_OPEN_MPI}, {"*.openmpi", FAMILY_OPEN_MPI}, {0},
};

static const struct sign NEIGHBOURS[] = {
    {"ompi_info", FAMILY_OPEN_MPI}, {"mpiexec.hydra", FAMILY_MPICH}, {0}};

static enum family match(const struct sign *signs, const char *name)
{
    while (signs->pattern && fnmatch(signs->pattern, name, 0) != 0)
        signs++;
    return signs->family;
}

static bool read_at(int file, void *into, size_t size, uint64_t offset)
{
    return pread(file, into, size, (off_t)offset) == (ssize_t)size;
}

static enum family search_needed(int file, const Elf64_Shdr *dynamic, const Elf64_Shdr *names)
{
    enum family family = FAMILY_UNKNOWN;
    Elf64_Dyn entry;
    for (size_t at = 0; !family && at < dynamic->sh_size &&
                        read_at(file, &entry, sizeof entry, dynamic->sh_offset + at) && entry.d_tag;
         at += sizeof entry) {
        char name[64] = "";
        if (entry.d_tag == DT_NEEDED &&
            pread(file, name, sizeof name - 1, (off_t)(names->sh_offset + entry.d_un.d_val)) > 0)
            family = match(LIBRARIES, name);
    }
    return family;
}

enum family family_of_program(const char *path)
{
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return FAMILY_UNKNOWN;
    enum family family = FAMILY_UNKNOWN;
    Elf64_Ehdr header;
    Elf64_Shdr section, names;
    bool is_elf = read_at(file, &header, sizeof header, 0) &&
                  memcmp(header.e_ident, ELFMAG, SELFMAG) == 0 &&
                  header.e_ident[EI_CLASS] == ELFCLASS64;
    for (size_t i = 0; is_elf && i < header.e_shnum; i++)
        if (read_at(file, &section, sizeof section, header.e_shoff + i * sizeof section) &&
            section.sh_type == SHT_DYNAMIC &&
            read_at(file, &names, sizeof names, header.e_shoff + section.sh_link * sizeof names))
            family = search_needed(file, &section, &names);
    close(file);
    return family;
}

enum family family_of_launcher(const char *path)
{
    char *real = realpath(path, NULL);
    if (!real)
        return FAMILY_UNKNOWN;
    const char *name = text_basename(real);
    enum family family = match(LAUNCHERS, name);
    for (const struct sign *sign = NEIGHBOURS; !family && sign->pattern; sign++) {
        char *neighbour = memory_format("%.*s%s", (int)(name - real), real, sign->pattern);
        family = access(neighbour, F_OK) == 0 ? sign->family : FAMILY_UNKNOWN;
        free(neighbour);
    }
    free(real);
    return family;
}
