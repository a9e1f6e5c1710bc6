/*
 * SQLite itself works out whatever depends on no column, or on one column of text, once for each
 * text. So literals, LIKE and collations need no second definition here.
 */
#include "query/translation.h"

#include "base/memory.h"

#include <stdlib.h>

#define TEXT_PARAMETER ":rubato_text"

/* Each takes a tile of memory in each thread. */
enum {
    MOST_TERMS = 500
};

static const struct operator_row {
    const char *symbols;
    enum operation operation;
    bool is_swapped, is_negated;
} OPERATORS[] = {
    {"+", TERM_ADD},
    {"-", TERM_SUBTRACT},
    {"*", TERM_MULTIPLY},
    {"/", TERM_DIVIDE},
    {"%", TERM_REMAINDER},
    {"<", TERM_LESS},
    {"<=", TERM_AT_MOST},
    {">", TERM_LESS, true},
    {">=", TERM_AT_MOST, true},
    {"= ==", TERM_EQUAL},
    {"!= <>", TERM_EQUAL, .is_negated = true},
    {"AND", TERM_AND},
    {"OR", TERM_OR},
};

static bool find_column(const struct translator *translator, const struct phrase *name,
                        size_t *number)
{
    if (name->last == name->first) {
        /* A column of USING is that of the table on the left. */
        bool is_leftmost = token_is(translator->origin->table - 1, "FROM");
        FOR_EACH (shared, &translator->selection->shared)
            if (!is_leftmost && tokens_name_alike(*shared, name->last))
                return false;
    } else if (name->last != name->first + 2 ||
               !tokens_name_alike(name->first, translator->origin->alias)) {
        return false;
    }
    const struct column *columns = translator->relation->table->columns;
    for (*number = 0; columns[*number].name; ++*number)
        if (token_names(name->last, columns[*number].name))
            return true;
    return false;
}

bool translator_is_aggregate(const struct translator *translator, const struct phrase *phrase)
{
    if (phrase->form != FORM_CALL)
        return false;
    if (token_names(phrase->word, "min") || token_names(phrase->word, "max"))
        return phrase->part_count == 1;
    struct token name = token_name(phrase->word);
    return database_aggregates(translator->database, name.start, name.length);
}

static enum number_type type_of(const struct translator *translator, term_id term)
{
    return translator->formula->terms.items[term].type;
}

static bool read_number(sqlite3_stmt *statement, double *number, enum number_type *type)
{
    int kind = sqlite3_step(statement) == SQLITE_ROW ? sqlite3_column_type(statement, 0) : 0;
    *number =
        kind == SQLITE_INTEGER || kind == SQLITE_FLOAT ? sqlite3_column_double(statement, 0) : NAN;
    *type |= kind == SQLITE_INTEGER ? NUMBER_INTEGER : kind == SQLITE_FLOAT ? NUMBER_REAL : 0;
    sqlite3_reset(statement);
    return kind == SQLITE_NULL || kind == SQLITE_FLOAT ||
           (kind == SQLITE_INTEGER && fabs(*number) < WHOLE_LIMIT);
}

/* Null if SQLite refuses the expression by itself. */
static sqlite3_stmt *prepare_alone(const struct translator *translator, const struct phrase *phrase,
                                   const char *from)
{
    const char *start = phrase->first->start, *end = phrase->last->start + phrase->last->length;
    char *sql = memory_format("SELECT %.*s %s", (int)(end - start), start, from);
    sqlite3_stmt *statement;
    database_prepare(translator->database, sql, &statement, NULL);
    free(sql);
    return statement;
}

static bool read_constant(const struct translator *translator, const struct phrase *phrase,
                          struct term *term)
{
    *term = (struct term){TERM_CONSTANT};
    struct dependence dependence = translator_survey(translator, phrase);
    if (dependence.columns || dependence.is_foreign)
        return false;
    sqlite3_stmt *statement = prepare_alone(translator, phrase, "");
    bool done = statement && read_number(statement, &term->value, &term->type);
    sqlite3_finalize(statement);
    return done;
}

int translate_small(const struct translator *translator, const struct phrase *phrase)
{
    struct term term;
    return read_constant(translator, phrase, &term) && term.type == NUMBER_INTEGER &&
                   fabs(term.value) <= INT32_MAX
               ? (int)term.value
               : 0;
}

static bool add_lookup(const struct translator *translator, const struct phrase *phrase,
                       size_t column, term_id *result)
{
    struct formula *formula = translator->formula;
    const struct dictionary *dictionary = &translator->relation->dictionary;
    const struct token *alias = translator->origin->alias;
    char *from = memory_format("FROM (SELECT CAST(" TEXT_PARAMETER " AS TEXT) AS \"%s\") AS %.*s",
                               translator->relation->table->columns[column].name,
                               (int)alias->length, alias->start);
    sqlite3_stmt *statement = prepare_alone(translator, phrase, from);
    free(from);
    struct term term = {TERM_LOOKUP, .a = formula_column(formula, NUMBER_REAL, column)};
    size_t first = formula->numbers.count;
    bool done = statement != NULL;
    for (size_t i = 0; done && i <= dictionary->texts.count; i++) {
        sqlite3_bind_text(statement, sqlite3_bind_parameter_index(statement, TEXT_PARAMETER),
                          i < dictionary->texts.count ? dictionary->texts.items[i] : NULL, -1,
                          SQLITE_STATIC);
        done = read_number(statement, ARRAY_ADD(&formula->numbers), &term.type);
    }
    sqlite3_finalize(statement);
    *result = formula_add_list(formula, term, first);
    return done && term.type != NUMBER_MIXED;
}

static bool add_arithmetic(const struct translator *translator, enum operation operation, term_id a,
                           term_id b, term_id *result)
{
    enum number_type left = type_of(translator, a), right = type_of(translator, b);
    enum number_type type = left == NUMBER_REAL || right == NUMBER_REAL ? NUMBER_REAL
                            : (left | right) == NUMBER_MIXED            ? NUMBER_MIXED
                                                                        : NUMBER_INTEGER;
    *result = formula_add(translator->formula, (struct term){operation, type, a, b});
    return operation == TERM_REMAINDER ? type == NUMBER_INTEGER : type != NUMBER_MIXED;
}

static term_id add_choice(struct formula *formula, term_id condition, term_id a, term_id b)
{
    enum number_type type = formula->terms.items[a].type | formula->terms.items[b].type;
    return formula_add(formula, (struct term){TERM_CHOOSE, type, condition, a, b});
}

static bool add_infix(const struct translator *translator, const struct token *symbol,
                      const term_id *parts, term_id *result)
{
    for (const struct operator_row *row = OPERATORS; row < OPERATORS + COUNT_OF(OPERATORS); row++) {
        if (!token_is(symbol, row->symbols))
            continue;
        if (row->operation <= TERM_REMAINDER)
            return add_arithmetic(translator, row->operation, parts[0], parts[1], result);
        *result = formula_test(translator->formula, row->operation, parts[row->is_swapped],
                               parts[!row->is_swapped]);
        if (row->is_negated)
            *result = formula_test(translator->formula, TERM_NOT, *result, 0);
        return true;
    }
    return false;
}

static bool add_prefix(const struct translator *translator, const struct token *symbol, term_id a,
                       term_id *result)
{
    struct formula *formula = translator->formula;
    if (token_is(symbol, "-"))
        return add_arithmetic(translator, TERM_SUBTRACT,
                              formula_constant(formula, NUMBER_INTEGER, 0), a, result);
    *result = token_is(symbol, "NOT") ? formula_test(formula, TERM_NOT, a, 0) : a;
    return !token_is(symbol, "~");
}

static term_id add_case(struct formula *formula, const struct phrase *phrase, const term_id *parts)
{
    size_t end = phrase->part_count;
    term_id rest = (end - phrase->has_operand) % 2 ? parts[--end]
                                                   : formula_constant(formula, NUMBER_NONE, NAN);
    for (; end > phrase->has_operand; end -= 2) {
        term_id condition = phrase->has_operand
                                ? formula_test(formula, TERM_EQUAL, parts[0], parts[end - 2])
                                : parts[end - 2];
        rest = add_choice(formula, condition, parts[end - 1], rest);
    }
    return rest;
}

static bool add_cast(const struct translator *translator, const struct phrase *phrase, term_id a,
                     term_id *result)
{
    if (phrase->word + 1 != phrase->last)
        return false;
    if (token_is(phrase->word, "REAL FLOAT DOUBLE"))
        return add_arithmetic(translator, TERM_MULTIPLY, a,
                              formula_constant(translator->formula, NUMBER_REAL, 1), result);
    *result = formula_test(translator->formula, TERM_TRUNCATE, a, 0);
    return token_is(phrase->word, "INT INTEGER BIGINT");
}

static bool add_call(const struct translator *translator, const struct phrase *phrase,
                     const term_id *parts, term_id *result)
{
    if (token_is(phrase->word, "iif") && phrase->part_count == 3) {
        *result = add_choice(translator->formula, parts[0], parts[1], parts[2]);
        return true;
    }
    if (!token_is(phrase->word, "abs floor ceil ceiling"))
        return false;
    struct term term = {token_is(phrase->word, "abs")     ? TERM_ABS
                        : token_is(phrase->word, "floor") ? TERM_FLOOR
                                                          : TERM_CEILING,
                        type_of(translator, parts[0]), parts[0]};
    *result = formula_add(translator->formula, term);
    return term.type != NUMBER_MIXED;
}

static bool add_members(const struct translator *translator, const struct phrase *phrase, term_id a,
                        term_id *result)
{
    struct formula *formula = translator->formula;
    size_t first = formula->numbers.count;
    for (const struct phrase *member = phrase->parts->next; member; member = member->next) {
        struct term constant;
        if (!read_constant(translator, member, &constant) || constant.type == NUMBER_NONE)
            return false;
        *ARRAY_ADD(&formula->numbers) = constant.value;
    }
    *result = formula_add_list(formula, (struct term){TERM_IN, NUMBER_INTEGER, a}, first);
    return true;
}

static bool combine(const struct translator *translator, const struct phrase *phrase,
                    const term_id *parts, term_id *result)
{
    struct formula *formula = translator->formula;
    switch (phrase->form) {
    case FORM_GROUP:
        *result = parts[0];
        return true;
    case FORM_PREFIX:
        return add_prefix(translator, phrase->word, parts[0], result);
    case FORM_INFIX:
        return add_infix(translator, phrase->word, parts, result);
    case FORM_IS_NULL:
        *result = formula_test(formula, TERM_IS_NULL, parts[0], 0);
        return true;
    case FORM_BETWEEN:
        *result = formula_test(formula, TERM_AT_MOST, parts[1], parts[0]);
        *result = formula_test(formula, TERM_AND, *result,
                               formula_test(formula, TERM_AT_MOST, parts[0], parts[2]));
        return true;
    case FORM_IN:
        return add_members(translator, phrase, parts[0], result);
    case FORM_CASE:
        *result = add_case(formula, phrase, parts);
        return true;
    case FORM_CAST:
        return add_cast(translator, phrase, parts[0], result);
    case FORM_CALL:
        return add_call(translator, phrase, parts, result);
    default:
        return false;
    }
}

/* NOLINTBEGIN(misc-no-recursion): SQLite has limited the depth. */
struct dependence translator_survey(const struct translator *translator,
                                    const struct phrase *phrase)
{
    size_t column;
    if (phrase->form == FORM_NAME && find_column(translator, phrase, &column))
        return (struct dependence){COLUMN_BIT(column)};
    struct dependence all = {.has_aggregate = translator_is_aggregate(translator, phrase),
                             .has_window = phrase->form == FORM_WINDOW};
    all.is_foreign = phrase->form == FORM_NAME || phrase->form == FORM_SUBQUERY ||
                     all.has_aggregate || all.has_window;
    for (const struct phrase *part = phrase->parts; part; part = part->next) {
        struct dependence own = translator_survey(translator, part);
        all = (struct dependence){all.columns | own.columns, all.is_foreign || own.is_foreign,
                                  all.has_aggregate || own.has_aggregate,
                                  all.has_window || own.has_window};
    }
    return all;
}

static bool add_term(const struct translator *translator, const struct phrase *phrase,
                     term_id *result)
{
    struct formula *formula = translator->formula;
    struct dependence dependence = translator_survey(translator, phrase);
    if (dependence.is_foreign || formula->terms.count > MOST_TERMS)
        return false;
    if (!dependence.columns) {
        struct term constant;
        bool done = read_constant(translator, phrase, &constant);
        *result = formula_add(formula, constant);
        return done;
    }
    size_t column = (size_t)__builtin_ctzll(dependence.columns);
    enum column_type type = translator->relation->table->columns[column].type;
    if (type == COLUMN_TEXT && dependence.columns == COLUMN_BIT(column))
        return phrase->form != FORM_NAME && add_lookup(translator, phrase, column, result);
    if (phrase->form == FORM_NAME) {
        *result =
            formula_column(formula, type == COLUMN_INTEGER ? NUMBER_INTEGER : NUMBER_REAL, column);
        return true;
    }
    term_id *parts = memory_zeroed(phrase->part_count, sizeof *parts), *next = parts;
    bool done = true;
    for (const struct phrase *part = phrase->parts; part; part = part->next)
        if (done && (phrase->form != FORM_IN || next == parts))
            done = add_term(translator, part, next++);
    done = done && combine(translator, phrase, parts, result);
    free(parts);
    if (done && phrase->is_negated)
        *result = formula_test(formula, TERM_NOT, *result, 0);
    return done;
}

term_id translate_reals(struct formula *formula, term_id term)
{
    struct term whole = formula->terms.items[term];
    if (whole.type != NUMBER_MIXED)
        return whole.type == NUMBER_REAL ? term : formula_constant(formula, NUMBER_NONE, NAN);
    term_id first = translate_reals(formula, whole.b);
    return add_choice(formula, whole.a, first, translate_reals(formula, whole.c));
}
/* NOLINTEND(misc-no-recursion) */

bool translate(const struct translator *translator, const struct phrase *phrase, bool may_be_mixed,
               term_id *term)
{
    struct formula *formula = translator->formula;
    size_t terms = formula->terms.count, numbers = formula->numbers.count;
    if (add_term(translator, phrase, term) &&
        (may_be_mixed || type_of(translator, *term) != NUMBER_MIXED))
        return true;
    formula->terms.count = terms;
    formula->numbers.count = numbers;
    return false;
}
