#include "openmp.h"

const struct call OPENMP_PARALLEL = {"omp parallel", CALL_THREAD_MARK};
const struct call OPENMP_TASK = {"omp task", CALL_THREAD_MARK};
const struct call OPENMP_BARRIER = {"omp barrier", CALL_THREAD_WAIT};
const struct call OPENMP_TASK_WAIT = {"omp taskwait", CALL_THREAD_WAIT};
const struct call OPENMP_IDLE = {"omp idle", CALL_THREAD_WAIT};

uintptr_t openmp_llvm_start;
