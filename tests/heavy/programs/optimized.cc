/* A known split for the optimizers' formats. Compile it twice, once with -DSECOND, and link both.
 */
#include "../../hosts/host.h"

extern "C" {
static KEPT void twin(double ms)
{
    spin(ms);
}

void second(double ms);

#ifdef SECOND
void second(double ms)
{
    twin(ms);
    __asm__ volatile("");
}
#else
KEPT void never()
{
    puts("never");
}

KEPT void seldom()
{
    spin(30);
}

KEPT void often()
{
    spin(150);
}

KEPT void heavy(int argc)
{
    if (argc > 5)
        never();
    spin(400);
}

KEPT void dispatch(void (*task)())
{
    churn(3000000);
    task();
    churn(1000);
}
#endif
}

#ifndef SECOND
struct Built {
    Built();
};

KEPT Built::Built()
{
    spin(100);
}

int main(int argc, char **)
{
    heavy(argc);
    twin(250);
    second(70);
    Built built;
    dispatch(often);
    dispatch(seldom);
    puts("done");
}
#endif
