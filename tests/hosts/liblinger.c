/* Sleeps in a library. */
#include "host.h"

KEPT void linger(void)
{
    CHECK(usleep(300000) == 0);
}
