#include "model/value.h"

static wide power(unsigned bits)
{
    return (wide)1 << bits % 128;
}

/* The multiplier of a hash or a random number generator. A size this large is a round number. */
static bool scrambles(wide coefficient, unsigned bits)
{
    while (coefficient % 2 == 0)
        coefficient /= 2;
    while (coefficient % 5 == 0)
        coefficient /= 5;
    return wide_abs(coefficient) >= power(bits - 18);
}

/* Coefficients this near the limit mean that the compiler relies on the wrapping. */
static bool wraps(poly number, unsigned bits)
{
    for (size_t i = 0; i < number->count && number->terms[i].powers; i++)
        if (bits < 32 || wide_abs(number->terms[i].coefficient) >= power(bits - 4) ||
            scrambles(number->terms[i].coefficient, bits))
            return !poly_has(number, FAR);
    return number->variables &&
           wide_abs(poly_offset(number)) >= power(bits - 1) - power(bits - 8) &&
           !poly_has(number, FAR);
}

static poly truncated(struct reasoning *reasoning, poly number, unsigned size)
{
    unsigned bits = 8 * size;
    number = poly_modulo(number, bits);
    if (!number || !wraps(number, bits))
        return number;
    poly turns = premise_floor(reasoning, poly_plus(number, power(bits - 1)), power(bits));
    return poly_subtract(number, poly_scale(turns, power(bits), 1));
}

static poly as_unsigned(struct reasoning *reasoning, poly number, unsigned size)
{
    return number && premise_is_negative(reasoning, number) ? poly_plus(number, power(8 * size))
                                                            : number;
}

struct value value_of(poly number, unsigned size)
{
    return (struct value){number, NULL, (uint8_t)size, true};
}

static poly known_part(struct value value)
{
    return value.number ? value.number : value.known_part;
}

struct value value_mixed(struct value a, struct value b)
{
    poly one = known_part(a), other = known_part(b);
    bool is_lower =
        other && poly_far(one) == poly_far(other) && poly_sample(other) < poly_sample(one);
    struct value mixed = {.known_part = !one || is_lower ? other : one,
                          .lost_at = a.lost_at > b.lost_at ? a.lost_at : b.lost_at};
    uint16_t origins[] = {a.origins[0], a.origins[1], b.origins[0], b.origins[1]};
    for (size_t i = 0; i < COUNT_OF(origins); i++)
        if (origins[i] && origins[i] != mixed.origins[0])
            mixed.origins[mixed.origins[0] != 0] = origins[i];
    return mixed;
}

bool value_same(struct value a, struct value b)
{
    return a.number == b.number &&
           (!a.number || (a.size == b.size && a.is_zero_above == b.is_zero_above));
}

struct value value_view(struct reasoning *reasoning, struct value value, unsigned size)
{
    if (!value.number || value.size == size || (value.size < size && !value.is_zero_above))
        return value;
    if (size > 8)
        return (struct value){0};
    return value_of(size < value.size ? truncated(reasoning, value.number, size)
                                      : as_unsigned(reasoning, value.number, value.size),
                    size);
}

poly value_number(struct reasoning *reasoning, struct value value, unsigned size)
{
    value = value_view(reasoning, value, size);
    return value.size == size ? value.number : NULL;
}

/* The number without its bits below that one. Arrays are taken to start on a page. */
static poly from_bit(struct reasoning *reasoning, poly number, unsigned bit)
{
    poly array = poly_scale(poly_variable(FAR), poly_far(number), 1);
    if (array->count && bit > 12)
        return NULL;
    poly above = premise_floor(reasoning, poly_subtract(number, array), power(bit));
    return poly_add(array, poly_scale(above, power(bit), 1));
}

static poly masked(struct reasoning *reasoning, poly number, wide mask, unsigned size)
{
    if (poly_is_constant(number))
        return poly_constant(poly_offset(number) & mask);
    poly result = poly_constant(0);
    for (unsigned bit = 0; bit < 8 * size; bit++) {
        bool is_set = mask >> bit & 1, was_set = bit && mask >> (bit - 1) & 1;
        if (is_set == was_set)
            continue;
        /* A mask that clears only the top bits is how a compiler widens a count. */
        bool is_top = bit + 4 >= 8 * size || (bit >= 28 && bit <= 32 && !(mask >> bit));
        poly part = is_top && !poly_has(number, FAR) && !wraps(number, bit) &&
                            !premise_is_negative(reasoning, poly_modulo(number, bit))
                        ? poly_subtract(number, poly_modulo(number, bit))
                        : from_bit(reasoning, number, bit);
        result = is_set ? poly_add(result, part) : poly_subtract(result, part);
    }
    return result;
}

/* A constant where the other operand must be one. Null for what changes in a loop. */
static poly pinned(struct reasoning *reasoning, poly number)
{
    return number->variables >> FIRST_COUNTER ? NULL
                                              : poly_constant(premise_pin(reasoning, number));
}

static poly bitwise(struct reasoning *reasoning, enum operation operation, poly a, poly b,
                    unsigned size)
{
    if (a == b)
        return operation == XOR ? poly_constant(0) : a;
    poly mask = poly_is_constant(a) ? a : b, other = mask == a ? b : a;
    if (mask->variables && (other->variables >> FIRST_COUNTER || !(mask = pinned(reasoning, mask))))
        return NULL;
    poly both = masked(reasoning, other, poly_offset(mask), size);
    return operation == AND
               ? both
               : poly_subtract(poly_add(a, b), poly_scale(both, operation == OR ? 1 : 2, 1));
}

static poly shifted(struct reasoning *reasoning, enum operation operation, poly a, poly b,
                    unsigned size)
{
    if (!(b = pinned(reasoning, b)))
        return NULL;
    unsigned bits = (unsigned)poly_offset(b) & (size == 8 ? 63 : 31);
    if (operation == SHIFT_LEFT)
        return poly_scale(a, power(bits), 1);
    if (bits == 8 * size - 1)
        return poly_constant((wide)premise_is_negative(reasoning, a) *
                             (operation == SHIFT_RIGHT ? -1 : 1));
    return premise_floor(reasoning, operation == SHIFT_RIGHT ? a : as_unsigned(reasoning, a, size),
                         power(bits));
}

static poly divided(struct reasoning *reasoning, poly a, poly b)
{
    if (!a || !b || premise_is_zero(reasoning, b))
        return NULL;
    int top = premise_is_negative(reasoning, a) ? -1 : 1;
    int bottom = premise_is_negative(reasoning, b) ? -1 : 1;
    return poly_scale(premise_quotient(reasoning, poly_scale(a, top, 1), poly_scale(b, bottom, 1)),
                      (wide)top * bottom, 1);
}

static poly combined(struct reasoning *reasoning, enum operation operation, poly a, poly b,
                     unsigned size)
{
    if (operation == MULTIPLY_HIGH_UNSIGNED || operation == DIVIDE_UNSIGNED) {
        a = as_unsigned(reasoning, a, size);
        b = as_unsigned(reasoning, b, size);
    }
    switch (operation) {
    case ADD:
        return poly_add(a, b);
    case SUBTRACT:
        return poly_subtract(a, b);
    case MULTIPLY:
        return (poly_has(a, FAR) && b->variables) || (poly_has(b, FAR) && a->variables)
                   ? NULL
                   : poly_multiply(a, b);
    case MULTIPLY_HIGH:
    case MULTIPLY_HIGH_UNSIGNED:
        return premise_floor(reasoning, poly_multiply(a, b), power(8 * size));
    case DIVIDE:
    case DIVIDE_UNSIGNED:
        return divided(reasoning, a, b);
    case AND:
    case OR:
    case XOR:
        return bitwise(reasoning, operation, a, b, size);
    default:
        return shifted(reasoning, operation, a, b, size);
    }
}

static bool is_constant(struct value value, wide number)
{
    return poly_is_constant(value.number) && poly_offset(value.number) == number;
}

static bool is_mask_within(struct value value, unsigned size)
{
    return poly_is_constant(value.number) && !(poly_offset(value.number) >> (8 * size - 1));
}

/* The old value of a register with new low bytes. */
static struct value inserted(struct reasoning *reasoning, struct value low, struct value old,
                             unsigned size)
{
    low = value_view(reasoning, low, size);
    low.is_zero_above = low.size == size && poly_is_constant(old.number) && old.is_zero_above &&
                        (old.size <= size || !(poly_offset(old.number) >> 8 * size));
    return low;
}

static struct value partly_known(enum operation operation, struct value a, struct value b)
{
    struct value result = value_mixed(a, b);
    poly one = known_part(a), other = known_part(b);
    if (operation == ADD && one && other)
        result.known_part = poly_add(one, other);
    else if (operation == SUBTRACT)
        result.known_part = other ? poly_subtract(one, other) : one;
    else if (operation != ADD)
        result.known_part = NULL;
    return result;
}

struct value value_compute(struct reasoning *reasoning, unsigned depth, enum operation operation,
                           unsigned size, struct value a, struct value b)
{
    if (operation == MOVE_INTO)
        return inserted(reasoning, a, b, size);
    if (operation == AND && a.number && is_mask_within(b, a.size < size ? a.size : size)) {
        /* The bits above do not matter, so they need not be known or cut off. */
        poly kept = masked(reasoning, a.number, poly_offset(b.number), size);
        return kept ? value_of(kept, size) : (struct value){.lost_at = (uint8_t)depth};
    }
    a = value_view(reasoning, a, size);
    if (operation <= SIGN_EXTEND) {
        if (a.size == size && operation == SIGN_EXTEND)
            a.size = 8;
        a.is_zero_above = a.size >= size;
        return a;
    }
    b = value_view(reasoning, b, operation >= SHIFT_LEFT ? 1 : size);
    if (operation == AND &&
        ((is_constant(a, 0) && a.size == size) || (is_constant(b, 0) && b.size == size)))
        return value_of(poly_constant(0), size);
    if (!a.number || !b.number)
        return partly_known(operation, a, b);
    unsigned known = operation >= SHIFT_LEFT || a.size < b.size ? a.size : b.size;
    bool needs_all = operation > SHIFT_LEFT || (operation > MULTIPLY && operation < AND);
    if (known < size && needs_all)
        return (struct value){0};
    poly result =
        truncated(reasoning, combined(reasoning, operation, a.number, b.number, known), known);
    if (!result)
        return (struct value){.lost_at = (uint8_t)depth};
    return (struct value){result, NULL, (uint8_t)known, known == size};
}

static bool is_below(struct reasoning *reasoning, poly a, poly b, bool or_equal)
{
    bool is_high = premise_is_negative(reasoning, a);
    if (is_high != premise_is_negative(reasoning, b))
        return !is_high;
    return premise_is_negative(reasoning, poly_plus(poly_subtract(a, b), -or_equal));
}

enum truth value_test(struct reasoning *reasoning, enum condition condition,
                      const struct value *flags)
{
    bool is_opposite = condition % 2;
    condition -= is_opposite;
    if (condition == UNORDERED)
        return is_opposite;
    const struct value *pair = flags + (condition >= BELOW ? 2 : 0);
    poly a = pair[0].number, b = pair[1].number, difference = poly_subtract(a, b);
    if (!difference || !pair[0].is_zero_above || !pair[1].is_zero_above)
        return IS_UNKNOWN;
    if (condition == EQUAL)
        return premise_is_zero(reasoning, difference) != is_opposite;
    if (condition == LESS)
        return premise_is_negative(reasoning, difference) != is_opposite;
    if (condition == GREATER)
        return premise_is_negative(reasoning, poly_scale(difference, -1, 1)) != is_opposite;
    if (condition == BELOW || (a == flags[0].number && b == flags[1].number))
        return is_below(reasoning, a, b, condition == ABOVE) ==
               (is_opposite == (condition == ABOVE));
    poly zero = poly_subtract(flags[0].number, flags[1].number);
    if (!zero)
        return IS_UNKNOWN;
    return (is_below(reasoning, a, b, false) || premise_is_zero(reasoning, zero)) == is_opposite;
}
