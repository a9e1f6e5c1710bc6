/* What differs between two runs apart from their times. */
#pragma once

#include "analysis/difference.h"

void alterations_find(struct difference *difference);
