/* The least program that shows that it ran, however it was linked. */
#include <stdio.h>

int main(void)
{
    puts("hello");
    return 3;
}
