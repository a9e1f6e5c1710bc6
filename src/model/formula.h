/* Formulas as numbers and as text, which is also Python. The caller frees each text. */
#pragma once

#include "model/model.h"

/* At the parameters' values. NaN and null if one that it needs is not known. */
double formula_value(const struct model *model, poly formula);
char *formula_digits(const struct model *model, poly formula); /* of the nearest whole number */

/* With `as_identifiers`, A.rows is written A_rows. */
char *formula_text(const struct model *model, poly formula, bool as_identifiers);
char *formula_identifier(const char *name);

/* Where a count holds: "n % 4 == 1 and n >= 9", or "True". */
char *formula_domain(const struct model *model, const struct count *count, bool as_identifiers);
