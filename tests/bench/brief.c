/* A process that computes for 2.5 ms. */
#include "../hosts/host.h"

int main(void)
{
    spin(2.5);
}
