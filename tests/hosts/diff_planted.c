/* Spends 300 ms of CPU time in one function and MS in another: diff_planted MS */
#include "host.h"

static KEPT void steady(void)
{
    spin(300);
}

static KEPT void planted(double ms)
{
    spin(ms);
}

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    steady();
    planted(strtod(argv[1], NULL));
    return 0;
}
