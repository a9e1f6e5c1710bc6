/* What the page's scripts are given. page/data.d.ts describes it for them. */
#pragma once

#include "views/json_values.h"

/* The JSON report, with the words and pictures that only the page shows. */
json_t *page_data(const struct study *study);

/* Its pictures, which page_figures.c makes. Each is null if there is nothing to draw. */
json_t *page_heat_maps(struct words *words);
json_t *page_traffic(struct words *words);
json_t *page_graph(struct words *words);
