/* Ends by MPI_Abort with code 7. */
#include "tally.h"

int main(void)
{
    begin();
    CALL(12, Allreduce, out, in, 3, MPI_INT, MPI_SUM, WORLD);
    return MPI_Abort(WORLD, 7);
}
