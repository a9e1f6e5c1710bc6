/* A trace as an OTF2 archive: the anchor NAME.otf2, NAME.def, and the events in NAME/. */
#pragma once

#include "views/export.h"

/* The order's path is the anchor. */
export_writer otf2_export;
