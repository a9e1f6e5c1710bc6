/* Probed functions and marked regions, as tables of text and as JSON. */
#pragma once

#include "views/sheet.h"

#include <jansson.h>

/* Prints nothing if the study has none. */
void zones_print(const struct sheet *sheet);

json_t *json_zones(const struct study *study, const zone_list *zones);
