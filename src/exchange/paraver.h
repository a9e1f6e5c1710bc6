/* A trace for Paraver: its records in NAME.prv, their labels in NAME.pcf, its rows in NAME.row. */
#pragma once

#include "views/export.h"

/* The order's path is NAME.prv. */
export_writer paraver_export;
