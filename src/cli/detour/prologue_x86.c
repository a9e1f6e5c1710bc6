/*
 * A jump takes five bytes, and most first instructions are shorter. Displacing several is safe only
 * while no thread can be between them. But one instruction of any length can become a jump whose
 * remaining bytes are those that follow it anyway, if the recorder can put a landing where these
 * happen to lead (Chamith, Svensson, Dalessandro and Newton call it instruction punning). Each push
 * of a prologue offers another such chance, since a trampoline can take pushes back.
 */
#include "cli/detour/prologue.h"

#include "base/units.h"

#include <Zydis/Zydis.h>
#include <string.h>

enum {
    JUMP_SIZE = 5,
    MOST_STEPS = 14,
    ALIGNMENT = 16,
    JUMP = 0xe9,
};

struct step {
    ZydisDecodedInstruction decoded;
    size_t offset, end;
};

struct prologue {
    const struct function_code *code;
    struct step steps[MOST_STEPS]; /* with the padding after a very short function */
    size_t count;
    size_t first;        /* the step after endbr64 */
    size_t first_target; /* the lowest offset beyond that to which the function jumps */
    bool jumps_to_start, reads_return_address;
    bool is_closed; /* it has no jump table or cold part, which could lead back anywhere */
};

static bool decode(const struct function_code *code, size_t offset, struct step *step)
{
    ZydisDecoder decoder;
    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    if (offset >= code->available ||
        ZYAN_FAILED(ZydisDecoderDecodeInstruction(&decoder, NULL, code->bytes + offset,
                                                  code->available - offset, &step->decoded)))
        return false;
    step->offset = offset;
    step->end = offset + step->decoded.length;
    return true;
}

static bool is_jump(const struct step *step)
{
    ZydisInstructionCategory category = step->decoded.meta.category;
    return category == ZYDIS_CATEGORY_COND_BR || category == ZYDIS_CATEGORY_UNCOND_BR;
}

static bool is_direct(const struct step *step)
{
    return step->decoded.raw.imm[0].is_relative;
}

static bool is_relative(const struct step *step)
{
    return step->decoded.attributes & ZYDIS_ATTRIB_IS_RELATIVE;
}

/* From the start of the function, and so huge for what lies before it. */
static uint64_t target_of(const struct step *step)
{
    const ZydisDecodedInstructionRaw *raw = &step->decoded.raw;
    return step->end + (uint64_t)(is_direct(step) ? raw->imm[0].value.s : raw->disp.value);
}

static bool is_push(const struct step *step)
{
    return step->decoded.mnemonic == ZYDIS_MNEMONIC_PUSH && (step->decoded.opcode & 0xf8) == 0x50 &&
           step->decoded.operand_width == 64;
}

static bool is_nop(const struct step *step)
{
    return step->decoded.mnemonic == ZYDIS_MNEMONIC_NOP;
}

/* No compiler jumps to one of these from further down, except to call the function anew. */
static bool builds_frame(const struct prologue *prologue, const struct step *step)
{
    static const uint8_t STARTS[][3] = {{0x48, 0x83, 0xec}, {0x48, 0x81, 0xec}, {0x48, 0x89, 0xe5}};
    for (size_t i = 0; step->decoded.length >= 3 && i < sizeof STARTS / sizeof *STARTS; i++)
        if (memcmp(prologue->code->bytes + step->offset, STARTS[i], sizeof *STARTS) == 0)
            return true;
    return is_push(step);
}

static void read_steps(struct prologue *prologue)
{
    const struct function_code *code = prologue->code;
    size_t padded = code->size + (-(code->address + code->size) & (ALIGNMENT - 1));
    struct step *step = prologue->steps;
    for (size_t offset = 0; prologue->count < MOST_STEPS && decode(code, offset, step); step++) {
        bool is_padding = is_nop(step) || step->decoded.mnemonic == ZYDIS_MNEMONIC_INT3;
        if (step->end > (offset >= code->size && is_padding ? padded : code->size))
            break;
        offset = step->end;
        prologue->count++;
    }
    prologue->first =
        prologue->count && prologue->steps[0].decoded.mnemonic == ZYDIS_MNEMONIC_ENDBR64;
}

/* As __builtin_return_address(0) does. `rule` is kept from one step to the next. */
static bool loads_return_address(const struct function_code *code, const struct step *step,
                                 struct frame_rule *rule)
{
    enum {
        LOAD = 0x8b,
        RSP = 4, /* in instructions */
        RBP = 5,
        DWARF_RBP = 6,
        DWARF_RSP = 7,
    };
    const ZydisDecodedInstruction *decoded = &step->decoded;
    const ZydisDecodedInstructionRaw *raw = &decoded->raw;
    bool by_stack = raw->modrm.rm == RSP && raw->sib.base == RSP && raw->sib.index == RSP;
    bool by_frame = raw->modrm.rm == RBP && raw->modrm.mod && raw->disp.value == 8;
    if (decoded->mnemonic != ZYDIS_MNEMONIC_MOV || decoded->opcode != LOAD || !raw->rex.W ||
        raw->modrm.mod == 3 || raw->rex.B || raw->rex.X || (!by_stack && !by_frame))
        return false;
    if (code->address + step->offset >= rule->end)
        *rule = code->frame_rule_at(code->object, code->address + step->offset);
    return rule->base == (by_stack ? DWARF_RSP : DWARF_RBP) &&
           rule->offset == (uint64_t)raw->disp.value + 8;
}

/* As `return dlopen(...)` does, through the PLT or straight through the GOT. */
static bool hands_on_return_address(const struct function_code *code, const struct step *jump)
{
    struct function_code segment = {.bytes = code->bytes - code->preceding,
                                    .available = code->preceding + code->available};
    struct step step = *jump;
    uint64_t origin = code->address;
    if (is_direct(jump)) {
        origin -= code->preceding;
        if (target_of(jump) < code->size ||
            !decode(&segment, code->preceding + target_of(jump), &step) ||
            (step.decoded.mnemonic == ZYDIS_MNEMONIC_ENDBR64 && !decode(&segment, step.end, &step)))
            return false;
    }
    return is_jump(&step) && is_relative(&step) && !is_direct(&step) &&
           code->slot_needs_caller(code->object, origin + target_of(&step));
}

static void read_body(struct prologue *prologue)
{
    const struct function_code *code = prologue->code;
    size_t start = prologue->steps[prologue->first].offset;
    prologue->first_target = SIZE_MAX;
    prologue->is_closed = code->is_compiled;
    struct step step;
    struct frame_rule rule = {0};
    for (size_t offset = 0; offset < code->size; offset = step.end) {
        if (!decode(code, offset, &step)) { /* data amid code hides the jumps after it */
            prologue->first_target = start + 1;
            return;
        }
        prologue->reads_return_address |= loads_return_address(code, &step, &rule);
        if (!is_jump(&step))
            continue;
        prologue->reads_return_address |= hands_on_return_address(code, &step);
        uint64_t target = target_of(&step);
        bool is_tail_call = is_relative(&step) && step.decoded.mnemonic == ZYDIS_MNEMONIC_JMP;
        if (!is_direct(&step) || target >= code->size)
            prologue->is_closed &= is_tail_call;
        else if (target <= start)
            prologue->jumps_to_start = true;
        else
            prologue->first_target = lesser(prologue->first_target, target);
    }
}

static bool append(struct way *way, const void *bytes, size_t size)
{
    if (way->code_size + size > sizeof way->code)
        return false;
    memcpy(way->code + way->code_size, bytes, size);
    way->code_size += (uint8_t)size;
    return true;
}

/* For an address `back` bytes before the end of the code so far. */
static bool refer(struct way *way, uint64_t target, size_t back, bool absolute)
{
    if (way->fixup_count == MOST_FIXUPS)
        return false;
    way->fixups[way->fixup_count++] =
        (struct fixup){target, (uint8_t)(way->code_size - back), absolute ? 0 : way->code_size};
    return true;
}

static bool append_jump(struct way *way, uint64_t target)
{
    return append(way, (uint8_t[JUMP_SIZE]){JUMP}, JUMP_SIZE) && refer(way, target, 4, false);
}

/* The callee must return into the function, which an unwinder knows, and not into a trampoline. */
static bool append_call(struct way *way, uint64_t target, uint64_t return_address)
{
    static const uint8_t PUSH_WORD_AFTER_JUMP[] = {0xff, 0x35, JUMP_SIZE, 0, 0, 0};
    way->fakes_call = true;
    return append(way, PUSH_WORD_AFTER_JUMP, sizeof PUSH_WORD_AFTER_JUMP) &&
           append_jump(way, target) && append(way, &(uint64_t){0}, 8) &&
           refer(way, return_address, 8, true);
}

static bool append_step(struct way *way, const struct function_code *code, const struct step *step)
{
    const ZydisDecodedInstruction *decoded = &step->decoded;
    uint64_t target = code->address + target_of(step);
    if (decoded->meta.category == ZYDIS_CATEGORY_CALL)
        return is_direct(step) && append_call(way, target, code->address + step->end);
    if (is_direct(step) && decoded->mnemonic == ZYDIS_MNEMONIC_JMP)
        return append_jump(way, target);
    if (is_direct(step)) {
        bool is_near = decoded->opcode_map == ZYDIS_OPCODE_MAP_0F;
        uint8_t wide[6] = {0x0f, (uint8_t)(0x80 | (decoded->opcode & 0xf))};
        return (decoded->opcode & 0xf0) == (is_near ? 0x80 : 0x70) &&
               append(way, wide, sizeof wide) && refer(way, target, 4, false);
    }
    return decoded->meta.category != ZYDIS_CATEGORY_INTERRUPT &&
           decoded->meta.category != ZYDIS_CATEGORY_SYSCALL &&
           append(way, code->bytes + step->offset, decoded->length) &&
           (!is_relative(step) ||
            refer(way, target, decoded->length - decoded->raw.disp.offset, false));
}

/* Compilers put other instructions amid those that build the frame. */
static bool is_in_prologue(const struct prologue *prologue, size_t number)
{
    for (const struct step *step = &prologue->steps[number];
         step < prologue->steps + prologue->count &&
         step->decoded.meta.branch_type == ZYDIS_BRANCH_TYPE_NONE;
         step++)
        if (builds_frame(prologue, step))
            return prologue->code->is_compiled;
    return false;
}

/* Whether the function gets to a step by running through the one before it, and in no other way. */
static bool is_only_passed(const struct prologue *prologue, size_t number)
{
    const struct step *step = &prologue->steps[number];
    return step->offset >= prologue->code->size ||
           (step->offset < prologue->first_target &&
            (prologue->is_closed || is_in_prologue(prologue, number) || is_nop(step)));
}

/* Pops undo pushes, and copies into the registers that were pushed, which `saved` has a bit for. */
static bool take_back(struct way *way, const struct step *step, uint16_t *saved)
{
    enum {
        STACK_POINTER = 4,
        COPY = 0x89,
        POP = 0x58,
        REX_B = 0x41,
    };
    const ZydisDecodedInstruction *decoded = &step->decoded;
    unsigned high = 8U * decoded->raw.rex.B, pushed = high + (decoded->opcode & 7U);
    if (decoded->mnemonic == ZYDIS_MNEMONIC_MOV)
        return decoded->opcode == COPY && decoded->raw.modrm.mod == 3 &&
               *saved >> (high + decoded->raw.modrm.rm) & 1;
    if (!is_push(step))
        return is_nop(step);
    size_t size = high ? 2 : 1;
    if (pushed == STACK_POINTER || way->undo_size + size > sizeof way->undo)
        return false;
    *saved |= (uint16_t)(1U << pushed);
    memmove(way->undo + size, way->undo, way->undo_size);
    way->undo[0] = REX_B;
    way->undo[size - 1] = (uint8_t)(POP + pushed % 8);
    way->undo_size += (uint8_t)size;
    return true;
}

/* Adds the way that displaces the steps from `site` to `last`, if it is sound. */
static void add_way(const struct prologue *prologue, size_t site, size_t last, struct ways *ways)
{
    const struct step *steps = prologue->steps;
    const struct function_code *code = prologue->code;
    struct way way = {.offset = (uint8_t)steps[site].offset,
                      .displaced = (uint8_t)(steps[last].end - steps[site].offset),
                      .room = (uint8_t)(steps[prologue->count - 1].end - steps[site].offset),
                      .needs_quiet = last > site && steps[site].end < code->size};
    if (ways->count == MOST_WAYS || way.room < JUMP_SIZE)
        return;
    uint16_t saved = 0;
    for (size_t i = prologue->first; i <= last; i++) {
        if ((i < site && !take_back(&way, &steps[i], &saved)) ||
            (i > prologue->first && !is_only_passed(prologue, i)) ||
            (steps[i].offset < code->size && !append_step(&way, code, &steps[i])))
            return;
    }
    if (way.fakes_call || append_jump(&way, code->address + steps[last].end))
        ways->items[ways->count++] = way;
}

const char *prologue_x86(const struct function_code *code, struct ways *ways)
{
    struct prologue prologue = {code};
    read_steps(&prologue);
    size_t first = prologue.first, last = first;
    if (first >= prologue.count)
        return "its first instruction cannot be decoded";
    read_body(&prologue);
    const struct step *steps = prologue.steps;
    if (prologue.reads_return_address && code->is_timed)
        return NEEDS_RETURN_ADDRESS;
    if (prologue.jumps_to_start && !builds_frame(&prologue, &steps[first]))
        return "a loop starts at its first instruction, so calls cannot be told from iterations";
    if (steps[first].offset + JUMP_SIZE > steps[prologue.count - 1].end)
        return "it is shorter than a jump";

    while (steps[last].end < steps[first].offset + JUMP_SIZE)
        last++;
    if (last > first)
        add_way(&prologue, first, last, ways);
    /* The longer an instruction, the more of the jump's bytes can be chosen. */
    for (uint8_t length = JUMP_SIZE; length; length--)
        for (size_t site = first; site < prologue.count; site++)
            if (lesser(steps[site].decoded.length, JUMP_SIZE) == length &&
                steps[site].offset < code->size)
                add_way(&prologue, site, site, ways);
    return ways->count ? NULL : "its first instruction cannot be moved";
}
