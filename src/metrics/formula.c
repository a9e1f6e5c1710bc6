#include "metrics/formula.h"

#include "machine/near_names.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    DEEPEST = 32,
    /* Each level of nesting can leave an argument, a term and a factor waiting. */
    STACK_SIZE = 3 * (DEEPEST + 2)
};

#define WORD "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

struct parser {
    const char *at;
    const char *const *names;
    size_t count;
    unsigned depth;
    formula *steps;
    struct error *error;
};

static bool parse_sum(struct parser *parser);

static char peek(struct parser *parser)
{
    parser->at += strspn(parser->at, " \t");
    return *parser->at;
}

static bool emit(struct parser *parser, struct step step)
{
    *ARRAY_ADD(parser->steps) = step;
    return true;
}

static bool miss(const struct parser *parser, const char *what)
{
    return *parser->at ? error_set(parser->error, "%s is missing before `%.20s`", what, parser->at)
                       : error_set(parser->error, "%s is missing at the end", what);
}

static bool expect(struct parser *parser, const char *mark)
{
    if (peek(parser) != mark[1])
        return miss(parser, mark);
    parser->at++;
    return true;
}

static bool parse_name(struct parser *parser)
{
    char name[NEAR_NAME_SIZE];
    size_t length = strspn(parser->at, WORD);
    snprintf(name, sizeof name, "%.*s", (int)length, parser->at);
    parser->at += length;
    /* LIKWID's formulas repeat a counter's options: PMC3:EDGEDETECT. */
    if (*parser->at == ':')
        parser->at += strspn(parser->at, WORD ":=");
    bool is_min = !strcasecmp(name, "min");
    if ((is_min || !strcasecmp(name, "max")) && peek(parser) == '(')
        return expect(parser, "`(`") && parse_sum(parser) && expect(parser, "`,`") &&
               parse_sum(parser) && expect(parser, "`)`") &&
               emit(parser, (struct step){is_min ? '<' : '>'});
    struct near_names near = {.wanted = name};
    for (size_t i = 0; i < parser->count; i++)
        if (!strcasecmp(name, parser->names[i]))
            return emit(parser, (struct step){'$', .variable = i});
    for (size_t i = 0; i < parser->count; i++)
        near_names_consider(&near, parser->names[i]);
    error_set(parser->error, "`%s` is neither a counter nor defined above", name);
    return near_names_suggest(&near, parser->error);
}

/* NOLINTNEXTLINE(misc-no-recursion): DEEPEST bounds it */
static bool parse_factor(struct parser *parser)
{
    char first = peek(parser);
    if (++parser->depth > DEEPEST)
        return error_set(parser->error, "it nests more than %d deep", DEEPEST);
    bool parsed;
    if (first == '-' || first == '+') {
        parser->at++;
        parsed = parse_factor(parser) && (first == '+' || emit(parser, (struct step){'~'}));
    } else if (first == '(') {
        parser->at++;
        parsed = parse_sum(parser) && expect(parser, "`)`");
    } else if (isalpha((unsigned char)first) || first == '_') {
        parsed = parse_name(parser);
    } else {
        char *end;
        double number = strtod(parser->at, &end);
        parsed = end > parser->at ? emit(parser, (struct step){'#', number})
                                  : miss(parser, "a number or a name");
        parser->at = end;
    }
    parser->depth--;
    return parsed;
}

static bool parse_chain(struct parser *parser, const char *operators,
                        bool (*parse_operand)(struct parser *))
{
    bool parsed = parse_operand(parser);
    while (parsed && peek(parser) && strchr(operators, *parser->at)) {
        char operation = *parser->at++;
        parsed = parse_operand(parser) && emit(parser, (struct step){operation});
    }
    return parsed;
}

static bool parse_product(struct parser *parser)
{
    return parse_chain(parser, "*/", parse_factor);
}

static bool parse_sum(struct parser *parser)
{
    return parse_chain(parser, "+-", parse_product);
}

bool formula_parse(const char *text, const char *const *names, size_t count, formula *steps,
                   struct error *error)
{
    struct parser parser = {text, names, count, 0, steps, error};
    return parse_sum(&parser) && (!peek(&parser) || miss(&parser, "an operator"));
}

static double combine(char operation, double a, double b)
{
    if (isnan(a) || isnan(b))
        return NAN;
    switch (operation) {
    case '+':
        return a + b;
    case '-':
        return a - b;
    case '*':
        return a * b;
    case '/':
        return b != 0 ? a / b : NAN;
    case '<':
        return fmin(a, b);
    default:
        return fmax(a, b);
    }
}

double formula_value(const formula *steps, const double *variables)
{
    double stack[STACK_SIZE] = {0};
    size_t top = 1; /* the first place stays unused */
    FOR_EACH (step, steps) {
        if (step->operation == '#' || step->operation == '$') {
            stack[++top] = step->operation == '#' ? step->number : variables[step->variable];
        } else if (step->operation == '~') {
            stack[top] = -stack[top];
        } else if (top) {
            top--;
            stack[top] = combine(step->operation, stack[top], stack[top + 1]);
        }
    }
    return isfinite(stack[top]) ? stack[top] : NAN;
}

bool formula_uses(const formula *steps, const bool *marked)
{
    FOR_EACH (step, steps)
        if (step->operation == '$' && marked[step->variable])
            return true;
    return false;
}
