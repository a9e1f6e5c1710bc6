#include "query/syntax.h"

#include "base/memory.h"

#include <stdlib.h>

/* How tightly operators bind, as in SQLite's grammar. */
enum level {
    LEVEL_OR = 1,
    LEVEL_AND,
    LEVEL_NOT,
    LEVEL_EQUAL,
    LEVEL_LESS,
    LEVEL_BITS,
    LEVEL_ADD,
    LEVEL_MULTIPLY,
    LEVEL_JOIN,
    LEVEL_COLLATE,
    LEVEL_PREFIX,
};

static const char *const OPERATORS[LEVEL_PREFIX] = {
    [LEVEL_OR] = "OR",
    [LEVEL_AND] = "AND",
    [LEVEL_NOT] = "NOT", /* as in NOT IN */
    [LEVEL_EQUAL] = "= == != <> IS IN LIKE GLOB MATCH REGEXP BETWEEN ISNULL NOTNULL",
    [LEVEL_LESS] = "< <= > >=",
    [LEVEL_BITS] = "& | << >>",
    [LEVEL_ADD] = "+ -",
    [LEVEL_MULTIPLY] = "* / %",
    [LEVEL_JOIN] = "|| -> ->>",
    [LEVEL_COLLATE] = "COLLATE",
};

#define QUERY_WORDS "SELECT WITH VALUES"
#define COMPOUND_WORDS "UNION INTERSECT EXCEPT"
#define CLAUSE_WORDS "FROM WHERE GROUP HAVING WINDOW ORDER LIMIT " COMPOUND_WORDS
#define JOIN_WORDS "JOIN NATURAL LEFT RIGHT FULL INNER CROSS OUTER"

struct parser {
    const struct token *at, *end;
    struct select *selection;
    bool has_failed;
};

/* After a failure every token is the end, so all loops stop. */
static void fail(struct parser *parser)
{
    parser->has_failed = true;
    parser->at = parser->end;
}

static void step(struct parser *parser)
{
    if (parser->at == parser->end)
        fail(parser);
    else
        parser->at++;
}

static bool accept(struct parser *parser, const char *choices)
{
    bool is_there = token_is(parser->at, choices);
    parser->at += is_there;
    return is_there;
}

static void expect(struct parser *parser, const char *choices)
{
    if (!accept(parser, choices))
        fail(parser);
}

/* From within parentheses to past their end. */
static void skip_rest(struct parser *parser)
{
    for (int depth = 1; depth && !parser->has_failed; step(parser))
        depth += token_is(parser->at, "(") - token_is(parser->at, ")");
}

static struct phrase *begin(struct parser *parser, enum form form, const struct token *first)
{
    struct phrase *phrase = memory_zeroed(1, sizeof *phrase);
    *phrase = (struct phrase){form, first, first, parser->at};
    return *ARRAY_ADD(&parser->selection->phrases) = phrase;
}

static struct phrase *finish(const struct parser *parser, struct phrase *phrase)
{
    phrase->last = parser->at - 1;
    return phrase;
}

static void add_part(struct phrase *phrase, struct phrase *part)
{
    struct phrase **end = &phrase->parts;
    while (*end)
        end = &(*end)->next;
    *end = part;
    phrase->part_count++;
}

/* NOLINTBEGIN(misc-no-recursion): SQLite has limited the depth. */
static struct phrase *parse_from_level(struct parser *parser, enum level lowest);

static struct phrase *parse_expression(struct parser *parser)
{
    return parse_from_level(parser, LEVEL_OR);
}

static void parse_list(struct parser *parser, struct phrase *phrase)
{
    do
        add_part(phrase, parse_expression(parser));
    while (accept(parser, ","));
}

static void parse_order(struct parser *parser, struct phrase *phrase)
{
    expect(parser, "BY");
    do {
        add_part(phrase, parse_expression(parser));
        accept(parser, "ASC DESC");
        if (accept(parser, "NULLS"))
            expect(parser, "FIRST LAST");
    } while (accept(parser, ","));
}

static void parse_window(struct parser *parser, struct phrase *call)
{
    call->form = FORM_WINDOW;
    if (call->filter)
        add_part(call, call->filter);
    call->filter = NULL;
    expect(parser, "(");
    if (accept(parser, "PARTITION"))
        parse_order(parser, call);
    if (accept(parser, "ORDER"))
        parse_order(parser, call);
    if (accept(parser, "ROWS RANGE GROUPS"))
        skip_rest(parser);
    else
        expect(parser, ")");
}

static void parse_call(struct parser *parser, struct phrase *call)
{
    call->is_distinct = accept(parser, "DISTINCT");
    accept(parser, "ALL");
    if (!accept(parser, "*") && !token_is(parser->at, ")"))
        parse_list(parser, call);
    expect(parser, ")");
    if (token_is(parser->at, "FILTER") && token_is(parser->at + 1, "(")) {
        parser->at += 2;
        expect(parser, "WHERE");
        call->filter = parse_expression(parser);
        expect(parser, ")");
    }
    if (accept(parser, "OVER"))
        parse_window(parser, call);
}

static void parse_case(struct parser *parser, struct phrase *phrase)
{
    phrase->has_operand = !token_is(parser->at, "WHEN");
    do
        if (!token_is(parser->at, "WHEN"))
            add_part(phrase, parse_expression(parser));
    while (accept(parser, "WHEN THEN ELSE"));
    expect(parser, "END");
}

static struct phrase *parse_operand(struct parser *parser)
{
    const struct token *first = parser->at;
    struct phrase *phrase = begin(parser, FORM_VALUE, first);
    step(parser);
    if (token_is(first, "NOT - + ~")) {
        phrase->form = FORM_PREFIX;
        add_part(phrase,
                 parse_from_level(parser, token_is(first, "NOT") ? LEVEL_NOT : LEVEL_PREFIX));
    } else if (token_is(first, "EXISTS")) {
        phrase->form = FORM_OTHER;
        add_part(phrase, parse_operand(parser));
    } else if (token_is(first, "(") && token_is(parser->at, QUERY_WORDS)) {
        phrase->form = FORM_SUBQUERY;
        skip_rest(parser);
    } else if (token_is(first, "(")) {
        parse_list(parser, phrase);
        phrase->form = phrase->part_count == 1 ? FORM_GROUP : FORM_OTHER;
        expect(parser, ")");
    } else if (token_is(first, "CASE")) {
        phrase->form = FORM_CASE;
        parse_case(parser, phrase);
    } else if (token_is(first, "CAST") && accept(parser, "(")) {
        phrase->form = FORM_CAST;
        add_part(phrase, parse_expression(parser));
        expect(parser, "AS");
        phrase->word = parser->at;
        skip_rest(parser);
    } else if (token_name(first).length && !token_is(first, "NULL")) {
        phrase->form = accept(parser, "(") ? FORM_CALL : FORM_NAME;
        if (phrase->form == FORM_CALL)
            parse_call(parser, phrase);
        while (accept(parser, "."))
            step(parser);
    } else if (first->kind != TOKEN_VALUE && !token_is(first, "NULL")) {
        fail(parser);
    }
    return finish(parser, phrase);
}

static void parse_is(struct parser *parser, struct phrase *phrase)
{
    phrase->is_negated = accept(parser, "NOT");
    if (accept(parser, "DISTINCT")) {
        expect(parser, "FROM");
        phrase->is_negated = !phrase->is_negated;
    }
    struct phrase *right = parse_from_level(parser, LEVEL_LESS);
    bool is_null = right->first == right->last && token_is(right->first, "NULL");
    phrase->form = is_null ? FORM_IS_NULL : FORM_OTHER;
    if (!is_null)
        add_part(phrase, right);
}

static void parse_in(struct parser *parser, struct phrase *phrase)
{
    phrase->form = FORM_OTHER;
    if (!token_is(parser->at, "(") || token_is(parser->at + 1, QUERY_WORDS)) {
        struct phrase *table = parse_operand(parser);
        if (table->form != FORM_SUBQUERY)
            fail(parser);
        add_part(phrase, table);
        return;
    }
    step(parser);
    if (!token_is(parser->at, ")")) {
        phrase->form = FORM_IN;
        parse_list(parser, phrase);
    }
    expect(parser, ")");
}

/* What follows the left operand. */
static void parse_operator(struct parser *parser, struct phrase *phrase, enum level level)
{
    phrase->is_negated = accept(parser, "NOT");
    phrase->word = parser->at;
    if (accept(parser, "NULL ISNULL NOTNULL")) {
        phrase->form = FORM_IS_NULL;
        phrase->is_negated = !token_is(phrase->word, "ISNULL");
    } else if (accept(parser, "IS")) {
        parse_is(parser, phrase);
    } else if (accept(parser, "IN")) {
        parse_in(parser, phrase);
    } else if (accept(parser, "BETWEEN")) {
        phrase->form = FORM_BETWEEN;
        add_part(phrase, parse_from_level(parser, LEVEL_NOT));
        expect(parser, "AND");
        add_part(phrase, parse_from_level(parser, LEVEL_LESS));
    } else if (accept(parser, "COLLATE")) {
        phrase->form = FORM_OTHER;
        step(parser);
    } else if (accept(parser, "LIKE GLOB MATCH REGEXP")) {
        phrase->form = FORM_OTHER;
        do
            add_part(phrase, parse_from_level(parser, LEVEL_LESS));
        while (accept(parser, "ESCAPE"));
    } else {
        step(parser);
        add_part(phrase, parse_from_level(parser, level + 1));
    }
}

static struct phrase *parse_from_level(struct parser *parser, enum level lowest)
{
    struct phrase *left = parse_operand(parser);
    for (;;) {
        enum level level = lowest;
        while (level < LEVEL_PREFIX && !token_is(parser->at, OPERATORS[level]))
            level++;
        if (level == LEVEL_PREFIX)
            return left;
        struct phrase *phrase = begin(parser, FORM_INFIX, left->first);
        add_part(phrase, left);
        parse_operator(parser, phrase, level);
        left = finish(parser, phrase);
    }
}
/* NOLINTEND(misc-no-recursion) */

static const struct token *parse_alias(struct parser *parser)
{
    if (!accept(parser, "AS") &&
        (parser->at->kind == TOKEN_END || parser->at->kind == TOKEN_SYMBOL ||
         token_is(parser->at, "ON USING INDEXED NOT " CLAUSE_WORDS " " JOIN_WORDS)))
        return NULL;
    step(parser);
    return parser->at - 1;
}

static void parse_results(struct parser *parser)
{
    do {
        if (token_name(parser->at).length && token_is(parser->at + 1, ".") &&
            token_is(parser->at + 2, "*"))
            parser->at += 2;
        if (accept(parser, "*"))
            continue;
        add_part(&parser->selection->outputs, parse_expression(parser));
        const struct token *alias = parse_alias(parser);
        if (alias)
            *ARRAY_ADD(&parser->selection->aliases) = alias;
    } while (accept(parser, ","));
}

static void parse_origin(struct parser *parser, bool is_optional)
{
    struct select *selection = parser->selection;
    const struct token *table = parser->at;
    selection->from_items++;
    step(parser);
    if (token_is(table, "("))
        skip_rest(parser);
    else if (accept(parser, "."))
        step(parser);
    if (accept(parser, "(")) {
        parse_list(parser, &selection->inputs);
        expect(parser, ")");
    }
    bool is_plain = parser->at == table + 1;
    const struct token *alias = parse_alias(parser);
    if (is_plain && !is_optional)
        *ARRAY_ADD(&selection->origins) = (struct origin){table, alias ? alias : table};
    if (accept(parser, "ON")) {
        add_part(&selection->inputs, parse_expression(parser));
    } else if (accept(parser, "USING")) {
        while (accept(parser, "( ,")) {
            *ARRAY_ADD(&selection->shared) = parser->at;
            if (!token_name(parser->at).length)
                fail(parser);
            step(parser);
        }
        expect(parser, ")");
    }
}

static void parse_origins(struct parser *parser)
{
    for (bool is_optional = false;;) {
        parse_origin(parser, is_optional);
        const struct token *before = parser->at;
        is_optional = accept(parser, "LEFT");
        accept(parser, "INNER CROSS OUTER");
        if (parser->at != before)
            expect(parser, "JOIN");
        else if (!accept(parser, ", JOIN"))
            return;
    }
}

static void parse_ending(struct parser *parser)
{
    struct select *selection = parser->selection;
    size_t before = selection->outputs.part_count;
    parse_order(parser, &selection->outputs);
    for (selection->first_order = selection->outputs.parts; before; before--)
        selection->first_order = selection->first_order->next;
    if (accept(parser, "LIMIT"))
        do
            add_part(&selection->limit, parse_expression(parser));
        while (accept(parser, ", OFFSET"));
}

static bool is_nested(const token_list *tokens, const struct token *select)
{
    int depth = 0;
    for (const struct token *at = select; at > tokens->items; at--) {
        depth += token_is(at, ")") - token_is(at, "(");
        if (depth >= 0)
            continue;
        if (at - 1 == tokens->items || !token_is(at - 1, "FROM JOIN AS MATERIALIZED") ||
            token_is(at - 2, "DISTINCT"))
            return true;
        depth = 0;
    }
    return false;
}

bool select_parse(const token_list *tokens, const struct token *select, struct select *selection)
{
    *selection = (struct select){.is_nested = is_nested(tokens, select)};
    struct parser parser = {select + 1, select, selection};
    while (parser.end->kind != TOKEN_END)
        parser.end++;
    selection->is_distinct = accept(&parser, "DISTINCT");
    accept(&parser, "ALL");
    parse_results(&parser);
    expect(&parser, "FROM");
    parse_origins(&parser);
    if (accept(&parser, "WHERE"))
        selection->where = parse_expression(&parser);
    selection->is_grouped = accept(&parser, "GROUP");
    if (selection->is_grouped)
        parse_order(&parser, &selection->inputs);
    if (accept(&parser, "HAVING"))
        add_part(&selection->outputs, parse_expression(&parser));

    /* The ORDER BY of a compound is not its last member's. */
    bool is_member = select > tokens->items && token_is(select - 1, "ALL " COMPOUND_WORDS);
    if (!is_member && accept(&parser, "ORDER"))
        parse_ending(&parser);
    return !parser.has_failed &&
           (parser.at == parser.end || token_is(parser.at, ") ; ORDER LIMIT " COMPOUND_WORDS));
}

void select_free(struct select *selection)
{
    FOR_EACH (phrase, &selection->phrases)
        free(*phrase);
    free(selection->phrases.items);
    free(selection->origins.items);
    free(selection->shared.items);
    free(selection->aliases.items);
}
