#!/bin/sh
# own_cpu.sh CPU0 CPU1 COMMAND...: binds each of two ranks to its CPU, under any launcher.
[ "${OMPI_COMM_WORLD_RANK:-$PMI_RANK}" = 0 ] && cpu=$1 || cpu=$2
shift 2
exec taskset -c "$cpu" "$@"
