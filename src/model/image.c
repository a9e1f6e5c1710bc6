#include "model/image.h"

#include "analysis/elf_file.h"
#include "analysis/function_name.h"
#include "base/array.h"
#include "base/lookup.h"
#include "base/memory.h"
#include "machine/near_names.h"

#include <dwarf.h>
#include <fcntl.h>
#include <gelf.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct section {
    uint64_t address, size;
    const uint8_t *bytes;
    bool is_fixed;
};

struct relocation {
    uint64_t address, value;
};

struct image {
    const char *title;
    int descriptor;
    Elf *elf, *debug;
    Dwarf *dwarf;
    const struct architecture *architecture;
    ARRAY(struct section) sections;
    ARRAY(struct symbol) symbols; /* by address */
    ARRAY(struct relocation) relocations;
    ARRAY(const char *) imports;
    ARRAY(Dwarf_Die) units;
    struct lookup texts;      /* by the address of what each was made from */
    Dwarf_Die unit, function; /* that were last asked for */
};

static void read_symbols(struct image *image, Elf *elf, Elf_Data *data, size_t names)
{
    GElf_Sym symbol;
    for (int i = 0; gelf_getsym(data, i, &symbol); i++) {
        int kind = GELF_ST_TYPE(symbol.st_info);
        const char *name = elf_strptr(elf, names, symbol.st_name);
        if (name && symbol.st_shndx != SHN_UNDEF && (kind == STT_FUNC || kind == STT_OBJECT))
            *ARRAY_ADD(&image->symbols) =
                (struct symbol){symbol.st_value, symbol.st_size, name, kind == STT_FUNC};
    }
}

static void read_relocations(struct image *image, Elf_Data *data, Elf_Scn *table)
{
    GElf_Shdr header = {0};
    GElf_Rela entry;
    gelf_getshdr(table, &header);
    for (int i = 0; gelf_getrela(data, i, &entry); i++) {
        GElf_Sym symbol = {.st_shndx = SHN_ABS};
        if (GELF_R_SYM(entry.r_info))
            gelf_getsym(elf_getdata(table, NULL), (int)GELF_R_SYM(entry.r_info), &symbol);
        uint64_t value = symbol.st_value + (uint64_t)entry.r_addend;
        if (symbol.st_shndx == SHN_UNDEF) {
            value = FIRST_IMPORT + image->imports.count;
            *ARRAY_ADD(&image->imports) = elf_strptr(image->elf, header.sh_link, symbol.st_name);
        }
        *ARRAY_ADD(&image->relocations) = (struct relocation){entry.r_offset, value};
    }
}

static void read_sections(struct image *image, Elf *elf)
{
    GElf_Shdr header;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
        Elf_Data *data = elf_getdata(section, NULL);
        if (!gelf_getshdr(section, &header) || !data || !data->d_buf)
            continue;
        if (header.sh_type == SHT_SYMTAB)
            read_symbols(image, elf, data, header.sh_link);
        else if (elf != image->elf || !(header.sh_flags & SHF_ALLOC))
            continue;
        else if (header.sh_type == SHT_RELA)
            read_relocations(image, data, elf_getscn(elf, header.sh_link));
        else
            *ARRAY_ADD(&image->sections) = (struct section){
                header.sh_addr, data->d_size, data->d_buf, !(header.sh_flags & SHF_WRITE)};
    }
}

static int by_address(const void *a, const void *b)
{
    return ORDER(*(const uint64_t *)a, *(const uint64_t *)b);
}

static bool load(struct image *image, const char *path, struct error *error)
{
    GElf_Ehdr header;
    elf_version(EV_CURRENT);
    if (image->descriptor < 0)
        return error_set(error, "cannot read %s: %m", image->title);
    image->elf = elf_begin(image->descriptor, ELF_C_READ_MMAP, NULL);
    if (!gelf_getehdr(image->elf, &header) || (header.e_type != ET_EXEC && header.e_type != ET_DYN))
        return error_set(error, "%s is not a linked program or shared library", image->title);
    if (gelf_getclass(image->elf) != ELFCLASS64 ||
        (header.e_machine != EM_X86_64 && header.e_machine != EM_AARCH64))
        return error_set(error, "%s is neither for x86-64 nor for arm64", image->title);
    image->architecture = header.e_machine == EM_X86_64 ? &X86_64 : &ARM64;
    read_sections(image, image->elf);
    image->dwarf = dwarf_begin_elf(image->elf, DWARF_C_READ, NULL);
    if (!image->dwarf && (image->debug = elf_file_of_debug_for(path, image->elf))) {
        image->dwarf = dwarf_begin_elf(image->debug, DWARF_C_READ, NULL);
        read_sections(image, image->debug);
    }
    Dwarf_Die unit;
    for (Dwarf_CU *at = NULL;
         image->dwarf && !dwarf_get_units(image->dwarf, at, &at, NULL, NULL, &unit, NULL);)
        *ARRAY_ADD(&image->units) = unit;
    ARRAY_SORT(&image->symbols, by_address);
    ARRAY_SORT(&image->relocations, by_address);
    return image->units.count ||
           error_set(error, "%s has no debug information; build it with -g", image->title);
}

struct image *image_open(const char *path, const char *title, struct error *error)
{
    struct image *image = memory_zeroed(1, sizeof *image);
    *image = (struct image){title, open(path, O_RDONLY | O_CLOEXEC)};
    if (load(image, path, error))
        return image;
    image_close(image);
    return NULL;
}

void image_close(struct image *image)
{
    for (size_t i = 0; i < image->texts.capacity; i++)
        free(image->texts.entries[i].value);
    free(image->texts.entries);
    free(image->sections.items);
    free(image->symbols.items);
    free(image->relocations.items);
    free(image->imports.items);
    free(image->units.items);
    dwarf_end(image->dwarf);
    elf_end(image->debug);
    elf_end(image->elf);
    if (image->descriptor >= 0)
        close(image->descriptor);
    free(image);
}

const struct architecture *image_architecture(const struct image *image)
{
    return image->architecture;
}

const uint8_t *image_bytes(const struct image *image, uint64_t address, size_t *size,
                           bool *is_fixed)
{
    FOR_EACH (section, &image->sections)
        if (address - section->address < section->size) {
            *size = section->size - (address - section->address);
            *is_fixed = section->is_fixed;
            return section->bytes + (address - section->address);
        }
    return NULL;
}

bool image_relocation(const struct image *image, uint64_t address, uint64_t *value)
{
    const struct relocation *found =
        image->relocations.count ? bsearch(&address, image->relocations.items,
                                           image->relocations.count, sizeof *found, by_address)
                                 : NULL;
    if (found)
        *value = found->value;
    return found;
}

const char *image_import(const struct image *image, uint64_t address)
{
    return address - FIRST_IMPORT < image->imports.count
               ? image->imports.items[address - FIRST_IMPORT]
               : NULL;
}

static int by_extent(const void *address, const void *item)
{
    const struct symbol *symbol = item;
    uint64_t wanted = *(const uint64_t *)address;
    return wanted < symbol->address ? -1 : wanted - symbol->address >= symbol->size;
}

const struct symbol *image_symbol(const struct image *image, uint64_t address)
{
    return image->symbols.count ? bsearch(&address, image->symbols.items, image->symbols.count,
                                          sizeof(struct symbol), by_extent)
                                : NULL;
}

/* Clang writes no table of the units' addresses, which dwarf_addrdie needs. */
static bool find_unit(struct image *image, uint64_t address)
{
    if (image->unit.addr && dwarf_haspc(&image->unit, address) > 0)
        return true;
    FOR_EACH (unit, &image->units)
        if (dwarf_haspc(unit, address) > 0) {
            image->unit = *unit;
            return true;
        }
    return false;
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as the source's scopes */
static bool search(Dwarf_Die *parent, bool (*matches)(Dwarf_Die *, const void *),
                   const void *wanted, Dwarf_Die *found)
{
    Dwarf_Die die;
    for (int end = dwarf_child(parent, &die); !end; end = dwarf_siblingof(&die, &die)) {
        if (matches(&die, wanted))
            *found = die;
        else if (!search(&die, matches, wanted, found))
            continue;
        return true;
    }
    return false;
}

static bool has_code(Dwarf_Die *die, const void *address)
{
    return (dwarf_tag(die) == DW_TAG_subprogram || dwarf_tag(die) == DW_TAG_inlined_subroutine) &&
           dwarf_haspc(die, *(const uint64_t *)address) > 0;
}

static bool find_function(struct image *image, uint64_t address)
{
    return (image->function.addr && has_code(&image->function, &address)) ||
           (find_unit(image, address) &&
            search(&image->unit, has_code, &address, &image->function));
}

bool image_function_at(struct image *image, uint64_t address, Dwarf_Die *function)
{
    if (!find_function(image, address))
        return false;
    *function = image->function;
    return true;
}

static bool has_data(Dwarf_Die *die, const void *address)
{
    Dwarf_Attribute attribute, indexed;
    Dwarf_Op *steps;
    size_t count;
    if (dwarf_tag(die) != DW_TAG_variable || !dwarf_attr(die, DW_AT_location, &attribute) ||
        dwarf_getlocation(&attribute, &steps, &count) || count != 1)
        return false;
    Dwarf_Addr at = steps->number;
    if (steps->atom != DW_OP_addr &&
        (steps->atom != DW_OP_addrx || dwarf_getlocation_attr(&attribute, steps, &indexed) ||
         dwarf_formaddr(&indexed, &at)))
        return false;
    return at == *(const uint64_t *)address;
}

bool image_variable(struct image *image, const struct symbol *symbol, Dwarf_Die *variable)
{
    Dwarf_Die *known = lookup_get(&image->texts, (uintptr_t)symbol);
    if (!known) {
        known = memory_zeroed(1, sizeof *known);
        lookup_set(&image->texts, (uintptr_t)symbol, known);
        FOR_EACH (unit, &image->units)
            if (search(unit, has_data, &symbol->address, known))
                break;
    }
    *variable = *known;
    return known->addr;
}

static bool is_named(Dwarf_Die *die, const void *name)
{
    return dwarf_tag(die) == DW_TAG_inlined_subroutine && dwarf_diename(die) &&
           !strcmp(dwarf_diename(die), name);
}

static bool explain_absence(struct image *image, const struct near_names *near, struct error *error)
{
    Dwarf_Die inlined;
    FOR_EACH (unit, &image->units)
        if (search(unit, is_named, near->wanted, &inlined)) {
            struct position at = image_declaration(image, &inlined);
            return error_set(error,
                             "%s:%u: %s was inlined everywhere; model its caller, which "
                             "lists it, or give it external linkage",
                             at.file, at.line, near->wanted);
        }
    error_set(error,
              "%s has no code for a function %s; give --function one that is defined there "
              "and is not static and unused",
              image->title, near->wanted);
    return near_names_suggest(near, error);
}

bool image_function(struct image *image, const char *name, uint64_t *address, Dwarf_Die *function,
                    struct error *error)
{
    struct near_names near = {name};
    const struct symbol *found = NULL;
    FOR_EACH (symbol, &image->symbols) {
        if (!symbol->is_function || strchr(symbol->name, '.')) /* a clone, with other arguments */
            continue;
        char *plain = function_name(symbol->name, false);
        bool matches = !strcmp(plain, name) || !strcmp(symbol->name, name);
        near_names_consider(&near, plain);
        free(plain);
        if (matches && found && found->address != symbol->address)
            return error_set(
                error, "%s has several functions %s; give --function a symbol such as %s or %s",
                image->title, name, found->name, symbol->name);
        found = matches ? symbol : found;
    }
    if (!found)
        return explain_absence(image, &near, error);
    if (!image_function_at(image, found->address, function))
        return error_set(error, "%s has no debug information for %s; build it with -g",
                         image->title, name);
    *address = found->address;
    return true;
}

/* Relative to the current directory where it lies below it. */
static const char *path_of(struct image *image, Dwarf_Die *unit, const char *name)
{
    char *path = name ? lookup_get(&image->texts, (uintptr_t)name) : NULL;
    if (!name || path)
        return path ? path : "?";
    Dwarf_Attribute attribute;
    const char *directory = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));
    char *joined = directory && name[0] != '/' ? memory_format("%s/%s", directory, name)
                                               : memory_copy_text(name);
    char *real = realpath(joined, NULL), *here = getcwd(NULL, 0), *whole = real ? real : joined;
    size_t length = here ? strlen(here) : 0;
    bool is_below = here && !strncmp(whole, here, length) && whole[length] == '/';
    path = memory_copy_text(whole + (is_below ? length + 1 : 0));
    lookup_set(&image->texts, (uintptr_t)name, path);
    free(joined);
    free(real);
    free(here);
    return path;
}

/* dwarf_decl_file takes file 0, which Clang uses, for none. */
static struct position position_in(struct image *image, Dwarf_Die *die, unsigned file,
                                   unsigned line, unsigned column)
{
    Dwarf_Attribute attribute;
    Dwarf_Word numbers[3] = {0};
    Dwarf_Files *files;
    Dwarf_Die unit;
    dwarf_formudata(dwarf_attr_integrate(die, line, &attribute), &numbers[1]);
    dwarf_formudata(dwarf_attr_integrate(die, column, &attribute), &numbers[2]);
    bool known = !dwarf_formudata(dwarf_attr_integrate(die, file, &attribute), numbers) &&
                 dwarf_diecu(die, &unit, NULL, NULL) && !dwarf_getsrcfiles(&unit, &files, NULL);
    return (struct position){
        path_of(image, &unit, known ? dwarf_filesrc(files, numbers[0], NULL, NULL) : NULL),
        (unsigned)numbers[1], (unsigned)numbers[2]};
}

struct position image_declaration(struct image *image, Dwarf_Die *die)
{
    return position_in(image, die, DW_AT_decl_file, DW_AT_decl_line, DW_AT_decl_column);
}

bool image_is_system_header(const char *file)
{
    return !strncmp(file, "/usr/", 5) && strstr(file, "/include/");
}

/* The innermost function there, apart from those inlined from system headers, and its call of one.
 */
static bool find_author(struct image *image, uint64_t address, Dwarf_Die *author,
                        struct position *call)
{
    if (!find_function(image, address))
        return false;
    *author = image->function;
    for (Dwarf_Die outer = *author, inner; search(&outer, has_code, &address, &inner);
         outer = inner) {
        struct position at =
            position_in(image, &inner, DW_AT_call_file, DW_AT_call_line, DW_AT_call_column);
        if (!image_is_system_header(at.file))
            *call = at;
        if (!image_is_system_header(image_declaration(image, &inner).file))
            *author = inner;
    }
    return true;
}

struct position image_position(struct image *image, uint64_t address)
{
    Dwarf_Line *row = find_unit(image, address) ? dwarf_getsrc_die(&image->unit, address) : NULL;
    Dwarf_Die author;
    int line = 0, column = 0;
    dwarf_lineno(row, &line);
    dwarf_linecol(row, &column);
    struct position position = {path_of(image, &image->unit, dwarf_linesrc(row, NULL, NULL)),
                                (unsigned)line, (unsigned)column};
    if (image_is_system_header(position.file))
        find_author(image, address, &author, &position);
    return position;
}

const char *image_unit(struct image *image, uint64_t address)
{
    return path_of(image, &image->unit,
                   find_unit(image, address) ? dwarf_diename(&image->unit) : NULL);
}

const char *image_author(struct image *image, uint64_t address)
{
    Dwarf_Die inner;
    struct position call;
    if (!find_author(image, address, &inner, &call)) {
        const struct symbol *symbol = image_symbol(image, address);
        return symbol ? symbol->name : "?";
    }

    Dwarf_Attribute attribute;
    const char *symbol =
        dwarf_formstring(dwarf_attr_integrate(&inner, DW_AT_linkage_name, &attribute));
    if (!symbol)
        return dwarf_diename(&inner) ? dwarf_diename(&inner) : "?";
    if (!lookup_get(&image->texts, (uintptr_t)symbol))
        lookup_set(&image->texts, (uintptr_t)symbol, function_name(symbol, false));
    return lookup_get(&image->texts, (uintptr_t)symbol);
}
