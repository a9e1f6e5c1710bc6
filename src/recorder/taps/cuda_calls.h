/* The taps of CUDA's calls. CUPTI announces those, so the runtime may be linked statically. */
#pragma once

#include "base/error.h"

/* Once CUPTI is open. Fails if another tool has it. */
bool cuda_calls_listen(struct error *error);
void cuda_calls_stop(void);
