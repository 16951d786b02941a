/* Wanders through sixteen functions at random for MS of CPU time, so that each sample adds
 * nodes to the call tree: bushy MS */
#include "../hosts/host.h"

static void step(uint64_t path);

#define WAYS(X) X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9) X(a) X(b) X(c) X(d) X(e) X(f)
#define DEFINE(digit)                           \
    static KEPT void way_##digit(uint64_t path) \
    {                                           \
        step(path);                             \
    }
#define LIST(digit) way_##digit,
WAYS(DEFINE)

/* Two hex digits pick each way, which makes some ways likelier than others. */
static void step(uint64_t path)
{
    static void (*const ways[])(uint64_t) = {WAYS(LIST)};
    if (path)
        ways[path & path >> 4 & 15](path >> 8);
    else
        churn(20000);
}

int main(int count, char **arguments)
{
    CHECK(count == 2);
    uint64_t path = (uint64_t)getpid();
    for (double end = strtod(arguments[1], NULL); thread_cpu_ms() < end;)
        for (int i = 0; i < 100; i++)
            step(path = path * 6364136223846793005 + 1442695040888963407);
    return 0;
}
