/* Work on stacks with no room for a signal frame. Each mode spends 300 ms in `work`. */
/* Build with: -Wl,-z,now */
#include <alloca.h>
#include <limits.h>
#include <sys/mman.h>
#include <ucontext.h>

#include "thread_host.h"

#define PAGE 4096
#define ROOM 640
#define PAINT 0x5a

static KEPT void work(double ms)
{
    spin(ms);
}

static char *map_guarded(size_t size)
{
    char *memory = mmap(NULL, PAGE + size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(mprotect(memory + PAGE, size, PROT_READ | PROT_WRITE) == 0);
    return memory + PAGE;
}

static KEPT void *fill_stack(void *unused)
{
    pthread_attr_t attributes;
    void *bottom;
    size_t size;
    CHECK(pthread_getattr_np(pthread_self(), &attributes) == 0);
    CHECK(pthread_attr_getstack(&attributes, &bottom, &size) == 0);
    char *filler = alloca((size_t)((char *)&size - (char *)bottom) - ROOM);
    __asm__ volatile("" : : "r"(filler) : "memory");
    work(300);
    return unused;
}

static void smallest(void)
{
    join(start_with_stack(fill_stack, NULL, (size_t)PTHREAD_STACK_MIN));
}

static void supplied(void)
{
    size_t size = (size_t)PTHREAD_STACK_MIN + 200;
    char *stack = map_guarded(size);
    join(start_with_stack(fill_stack, stack, size));
    CHECK(munmap(stack, size) == 0);
}

static ucontext_t scheduler, contexts[2];

static KEPT void fiber(int index)
{
    for (;;) {
        work(0.5);
        swapcontext(&contexts[index], &scheduler);
    }
}

/* Each fiber has the upper half of a page. The lower half must stay as it was painted. */
static void *schedule(void *unused)
{
    char *pages[2];
    for (int i = 0; i < 2; i++) {
        pages[i] = memset(map_guarded(PAGE), PAINT, PAGE);
        getcontext(&contexts[i]);
        contexts[i].uc_stack = (stack_t){.ss_sp = pages[i] + PAGE / 2, .ss_size = PAGE / 2};
        makecontext(&contexts[i], (void (*)(void))fiber, 1, i);
    }
    for (int turn = 0; turn < 300; turn++)
        CHECK(swapcontext(&scheduler, &contexts[turn % 2]) == 0);
    for (int i = 0; i < PAGE; i++)
        CHECK(pages[i % 2][i / 2] == PAINT);
    return unused;
}

static void fibers(void)
{
    schedule(NULL);
    join(start(schedule, NULL));
}

int main(int argc, char **argv)
{
    MODE(smallest);
    MODE(supplied);
    MODE(fibers);
    return 2;
}
