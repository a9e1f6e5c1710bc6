/* passes COUNT INSTRUCTIONS: a region of that many instructions, that many times. */
#include "../../../include/rubato/region.h"
#include "compute.h"

#include <stdlib.h>

#ifdef UNMARKED
#define rubato_mark(begins, name) (void)0
#endif

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    for (long pass = strtol(argv[1], NULL, 10); pass; pass--) {
        rubato_begin("pass");
        compute(strtol(argv[2], NULL, 10));
        rubato_end("pass");
    }
    return 0;
}
