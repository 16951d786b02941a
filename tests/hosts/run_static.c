/* Build with: -static */
#include "host.h"

int main(void)
{
    spin(200);
    return 7;
}
