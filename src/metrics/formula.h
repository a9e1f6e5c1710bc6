/* The arithmetic of a metric: numbers, names, + - * /, parentheses, min() and max(). */
#pragma once

#include "base/array.h"
#include "base/error.h"

struct step {
    char operation; /* an operator; '<' min, '>' max, '~' negation, '#' a number, '$' a variable */
    double number;
    size_t variable;
};

/* In postfix order. Its owner frees `items`. */
typedef ARRAY(struct step) formula;

/* `names` are the variables, in either case. The formula needs freeing after a failure too. */
bool formula_parse(const char *text, const char *const *names, size_t count, formula *steps,
                   struct error *error);

/* NaN if a variable that it uses is, or if it divides by 0. */
double formula_value(const formula *steps, const double *variables);

/* Whether it uses any of the variables that are marked. */
bool formula_uses(const formula *steps, const bool *marked);
