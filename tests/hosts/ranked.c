/* ranked MS: computes for 40 ms in `even`, then for MS in `uneven`.
 * ranked generated: runs a copy of a function outside every file, and prints its address. */
#include <string.h>
#include <sys/mman.h>

#include "host.h"

enum {
    COPIED = 256
};

static KEPT void count(uint64_t steps)
{
    for (; steps > 0; steps--)
        __asm__ volatile("");
}

static int run_generated(void)
{
    char *code =
        mmap(NULL, COPIED, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(code != MAP_FAILED);
    memcpy(code, (const void *)count, COPIED);
    __builtin___clear_cache(code, code + COPIED);
    while (thread_cpu_ms() < 100)
        ((void (*)(uint64_t))(void *)code)(3000000);
    return printf("%p\n", (void *)code) < 0;
}

static KEPT void even(void)
{
    spin(40);
}

static KEPT void uneven(double ms)
{
    spin(ms);
}

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    if (strcmp(argv[1], "generated") == 0)
        return run_generated();
    double ms = strtod(argv[1], NULL);
    even();
    if (ms > 0)
        uneven(ms);
}
