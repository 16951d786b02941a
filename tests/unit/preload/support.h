/* What the library's unit tests share: cmocka, seeded randomness and scratch arenas. */
#ifndef STIPPLE_TEST_SUPPORT_H
#define STIPPLE_TEST_SUPPORT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "store/arena.h"

#include <cmocka.h>

#define UNUSED __attribute__((unused))
#define KIB (UINT64_C(1) << 10)
#define MIB (UINT64_C(1) << 20)

static __attribute__((constructor)) void learn_page_size(void)
{
    sys_init((size_t)getpagesize(), NULL);
}

/* The same sequence in each thread and on each run. */
static inline uint64_t random_below(uint64_t limit)
{
    static __thread unsigned short state[3] = {1, 2, 3};
    uint64_t high = (uint32_t)jrand48(state);
    return (high << 32 | (uint32_t)jrand48(state)) % limit;
}

/* Returns the descriptor of the arena's file. */
static inline int open_arena(struct arena *arena, uint64_t capacity)
{
    int fd = memfd_create("arena", 0);
    assert_int_equal(arena_create(arena, fd, capacity, REC_FULL_CAP), 0);
    return fd;
}

static inline struct arena new_arena(uint64_t capacity)
{
    struct arena arena;
    close(open_arena(&arena, capacity));
    return arena;
}

/* A page between two that fault when touched. */
static inline uint8_t *guarded_page(void)
{
    uint8_t *pages = mmap(NULL, 3 * sys_page_size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_int_equal(mprotect(pages + sys_page_size, sys_page_size, PROT_READ | PROT_WRITE), 0);
    return pages + sys_page_size;
}

static inline bool is_filled_with(const void *bytes, size_t size, uint8_t value)
{
    for (size_t i = 0; i < size; i++)
        if (((const uint8_t *)bytes)[i] != value)
            return false;
    return true;
}

#endif
