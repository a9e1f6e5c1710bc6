/* A trace in the Trace Event JSON format, which Perfetto and chrome://tracing open. */
#pragma once

#include "views/export.h"

/* Writes one file. */
export_writer perfetto_export;
