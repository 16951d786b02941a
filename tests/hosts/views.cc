/* A known call graph, with an indirect call, recursion, overloads, inlining and a cold part. */
#include <stdlib.h>
#include <time.h>

static volatile unsigned sink;

static inline __attribute__((always_inline)) void churn()
{
    for (unsigned i = 0; i < 2000000; i++)
        sink = sink * 31 + i; // the hot line
}

__attribute__((noipa)) void burn(int ms)
{
    for (clock_t end = clock() + ms * (CLOCKS_PER_SEC / 1000); clock() < end;)
        churn(); // the inlined call
    if (ms < 0)
        abort();
}

__attribute__((noipa)) void work(int)
{
    burn(150);
    sink = 1;
}

__attribute__((noipa)) void work(long)
{
    burn(50);
    sink = 2;
}

__attribute__((noipa)) void descend(int depth)
{
    if (depth)
        descend(depth - 1);
    else
        burn(100);
    sink = 3;
}

__attribute__((noipa)) void dispatch(void (*target)(int))
{
    target(300); // the indirect call
    sink = 4;
}

int main()
{
    dispatch(work);
    dispatch(descend);
    work(0L);
}
