/* A trace in the Trace Event JSON format, which Perfetto opens. */
#pragma once

#include "views/export.h"

/* Writes one file. */
export_writer perfetto_export;
