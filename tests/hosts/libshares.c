/* The library that `shares plugin` opens half-way through its run. */
#include "host.h"

KEPT void plugin_work(double ms)
{
    spin(ms);
}
