/* Prints the nanoseconds that one stipple_label takes, and one strcpy of the same labels. */
/* Build with: -Ipreload */
#include <stipple.h>
#include <string.h>

#include "../hosts/host.h"

#define CALLS 20000000

static const char *const volatile labels[] = {"parse", "checkout", "GET /search", "commit"};

int main(void)
{
    char copy[STIPPLE_LABEL_MAX + 1];
    double start = thread_cpu_ms();
    for (unsigned i = 0; i < CALLS; i++)
        stipple_label(labels[i % 4]);
    double middle = thread_cpu_ms();
    for (unsigned i = 0; i < CALLS; i++) {
        strcpy(copy, labels[i % 4]); /* NOLINT(clang-analyzer-security.insecureAPI.strcpy) */
        __asm__ volatile("" : : "r"(copy) : "memory");
    }
    printf("%f %f\n", (middle - start) * 1e6 / CALLS, (thread_cpu_ms() - middle) * 1e6 / CALLS);
    return 0;
}
