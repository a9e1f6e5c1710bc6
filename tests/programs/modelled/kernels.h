/* Kernels for `rubato model`. All take the same arguments, so that one driver runs any of them. */
#pragma once

#define KERNEL(name) void name(int n, double *a, double *b, double *c)

KERNEL(stream);
KERNEL(dgemm);
KERNEL(stencil);
KERNEL(solves);
KERNEL(conditions);
KERNEL(tiled);

KERNEL(bodies);
KERNEL(rank_update);
KERNEL(waves);
KERNEL(coarsen);
KERNEL(convolve);
