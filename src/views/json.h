/* The report for scripts. docs/report.md lists the keys. */
#pragma once

#include "analysis/study.h"

#include <stdio.h>

void json_report(const struct study *study, FILE *out);
