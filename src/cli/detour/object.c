#include "cli/detour/object.h"

#include "analysis/code_owner.h"
#include "analysis/elf_file.h"
#include "analysis/function_name.h"

#include <dwarf.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <gelf.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* clang-format off */
static const char *const LOOK_AT_CALLERS[] = {
    "dlopen", "dlmopen", "dlsym", "dlvsym", "dl_iterate_phdr", "_dl_*", "backtrace", "_Unwind_*",
    "unw_*", "*setjmp", "*longjmp*", "*vfork", "*clone", "*clone3", "getcontext", "setcontext",
    "swapcontext", "__cxa_begin_catch", "*mcount", "__fentry__", "__cyg_profile_*", NULL};

static const char *const NEVER_CALLED[] = {
    "_start", "*.cold*", "__x86_*thunk*", "__llvm_retpoline*", "__morestack*", "__restore_rt", NULL};

/* A probe runs these before it has saved the program's registers. */
static const char *const SERVE_PROBES[] = {"*clock_gettime", "__errno_location", NULL};
/* clang-format on */

static const Elf64_Ehdr *header_of(const struct object *object)
{
    return elf64_getehdr(object->code);
}

static void add_symbol(struct object *object, const GElf_Sym *symbol, const char *name)
{
    int type = GELF_ST_TYPE(symbol->st_info);
    object->context.has_fortran |= symbol_hints_at_fortran(name);
    if (symbol->st_shndx == SHN_UNDEF)
        object->is_instrumented |= strncmp(name, "__cyg_profile_func_enter", 24) == 0;
    else if (type == STT_FUNC || type == STT_GNU_IFUNC)
        *ARRAY_ADD(&object->functions) = (struct object_function){
            name, symbol->st_value, symbol->st_size, type == STT_GNU_IFUNC};
    object->is_go |= strcmp(name, "crosscall2") == 0 || strcmp(name, "runtime.main") == 0;
}

/* Returns whether the file has such a table. */
static bool add_symbols(struct object *object, Elf *elf, GElf_Word type)
{
    GElf_Shdr header;
    Elf_Scn *section = NULL;
    while ((section = elf_nextscn(elf, section)) &&
           (!gelf_getshdr(section, &header) || header.sh_type != type))
        continue;
    Elf_Data *data = section ? elf_getdata(section, NULL) : NULL;
    GElf_Sym symbol;
    for (int i = 0; data && i < INT_MAX && gelf_getsym(data, i, &symbol); i++) {
        const char *name = elf_strptr(elf, header.sh_link, symbol.st_name);
        if (name && name[0])
            add_symbol(object, &symbol, name);
    }
    return data;
}

bool object_open(const char *path, struct object *object)
{
    *object = (struct object){.context.is_runtime = module_is_runtime(path)};
    elf_version(EV_CURRENT);
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return false;
    object->code = elf_begin(descriptor, ELF_C_READ_MMAP, NULL);
    bool readable = header_of(object) && elf_cntl(object->code, ELF_C_FDREAD) == 0;
    close(descriptor);
    if (!readable) {
        object_close(object);
        return false;
    }
    if (add_symbols(object, object->code, SHT_SYMTAB))
        return true;
    /* The local names of a runtime are none that a user would know. */
    object->debug = object->context.is_runtime ? NULL : elf_file_of_debug_for(path, object->code);
    if (!add_symbols(object, object->debug, SHT_SYMTAB))
        add_symbols(object, object->code, SHT_DYNSYM);
    return true;
}

void object_close(struct object *object)
{
    if (object->frames)
        dwarf_cfi_end(object->frames);
    elf_end(object->code);
    elf_end(object->debug);
    free(object->functions.items);
}

static bool find_code(const struct object *object, struct function_code *code)
{
    size_t size = 0;
    const uint8_t *file = (const uint8_t *)elf_rawfile(object->code, &size);
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(object->code, i, &segment); i++) {
        uint64_t offset = code->address - segment.p_vaddr;
        if (segment.p_type != PT_LOAD || !(segment.p_flags & PF_X) || offset >= segment.p_filesz ||
            segment.p_offset > size || segment.p_filesz > size - segment.p_offset)
            continue;
        code->bytes = file + segment.p_offset + offset;
        code->available = segment.p_filesz - offset;
        return code->size <= code->available;
    }
    return false;
}

/* Whether the unwind tables, if there are any, have the stack as a call leaves it. */
static bool starts_with_call(struct object *object, uint64_t address)
{
    bool is_x86 = header_of(object)->e_machine == EM_X86_64;
    Dwarf_Word stack_pointer = is_x86 ? 7 : 31, pushed = is_x86 ? 8 : 0;
    if (!object->frames)
        object->frames = dwarf_getcfi_elf(object->code);
    Dwarf_Frame *frame;
    if (!object->frames || dwarf_cfi_addrframe(object->frames, address, &frame) != 0)
        return true;
    Dwarf_Op *rule;
    size_t length;
    bool usual = dwarf_frame_cfa(frame, &rule, &length) == 0 && length == 1 &&
                 rule->atom == DW_OP_bregx && rule->number == stack_pointer &&
                 rule->number2 == pushed;
    free(frame);
    return usual;
}

static bool is_among(const char *const *patterns, const char *symbol)
{
    while (*patterns && fnmatch(*patterns, symbol, 0) != 0)
        patterns++;
    return *patterns;
}

const char *object_objection(const struct object *object, const struct object_function *function)
{
    const char *symbol = function->symbol;
    bool is_unwinder = strncmp(symbol, "_Unwind_", strlen("_Unwind_")) == 0;
    if ((object->context.is_runtime || is_unwinder || strncmp(symbol, "__c", 3) == 0) &&
        is_among(LOOK_AT_CALLERS, symbol))
        return "it depends on its return address";
    if (object->context.is_runtime && is_among(SERVE_PROBES, symbol))
        return "probes call it themselves";
    return is_among(NEVER_CALLED, symbol) ? "it is jumped to, and never called" : NULL;
}

const char *object_ways(struct object *object, const struct object_function *function,
                        struct function_code *code, struct ways *ways)
{
    *code = (struct function_code){.size = function->size,
                                   .address = function->address,
                                   .is_compiled = !object->context.is_runtime};
    if (function->is_indirect)
        return "it is chosen for the processor as the program loads (an IFUNC); "
               "name the variant instead";
    if (object->is_go)
        return "Go moves its stacks, and must know every return address";
    if (!function->size)
        return "its symbol has no size";
    if (!find_code(object, code))
        return "its code is not in the file";
    if (!starts_with_call(object, function->address))
        return "it is jumped to, and never called";
    int machine = header_of(object)->e_machine;
    return machine == EM_X86_64    ? prologue_x86(code, ways)
           : machine == EM_AARCH64 ? prologue_arm64(code, ways)
                                   : "only x86-64 and arm64 code can be patched";
}
