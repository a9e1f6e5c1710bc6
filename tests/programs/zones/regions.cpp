/* A region that is a scope, and that an exception leaves. */
#include <rubato/region.h>

#include <unistd.h>

int main()
{
    for (int pass = 0; pass < 7; pass++) {
        try {
            rubato::region region("halo"); // @begin
            usleep(1000);
            if (pass % 2)
                throw pass;
        } catch (int) {
        }
    }
}
