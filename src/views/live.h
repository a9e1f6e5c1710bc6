/* A running job at one moment: what is stuck, where the ranks are, and the newest findings. */
#pragma once

#include "views/sheet.h"

void live_text(const struct study *study, double now_unix_s, struct text_options options,
               FILE *out);
void live_json(const struct study *study, double now_unix_s, FILE *out);
