/* Lets a program pause Stipple, label its threads' work, and take snapshots of its own profile.
 *
 * For C and C++, with GCC or clang. Nothing needs linking, and a program that is not profiled
 * runs as usual. Any thread may call these functions. None allocates, locks or changes errno.
 *
 *     stipple_label("checkout");
 *     handle(request);
 *     stipple_label(NULL);
 */
#ifndef STIPPLE_H
#define STIPPLE_H

#include <errno.h>
#include <stddef.h>

#define STIPPLE_LABEL_MAX 127        /* bytes; a longer label is cut, and ends in "..." */
#define STIPPLE_LABELS_MAX 4096      /* distinct sampled labels; more share one overflow label */
#define STIPPLE_SNAPSHOT_ALIGNMENT 8 /* malloc's memory has it, as does an array of uint64_t */

enum stipple_status {
    STIPPLE_OK = 0,
    STIPPLE_NOT_PROFILED = 1,
    STIPPLE_MISALIGNED = 2,
    STIPPLE_TOO_SMALL = 3
};

/* Stop and restart the sampling of all threads of this process. Pairs nest, in either order: an
 * inner pair inside one of its own kind changes nothing. */
static __inline__ void stipple_pause(void);
static __inline__ void stipple_resume(void);

/* Files the calling thread's samples under a copy of `label` from now on. NULL or "" is none.
 * Not for signal handlers. */
static __inline__ void stipple_label(const char *label);

/* How large a snapshot is at most, right now; 0 if the program is not profiled. The profile keeps
 * growing, so leave a margin. */
static __inline__ size_t stipple_snapshot_size(void);

/* Copies the profile so far into the `capacity` bytes at `buffer`. In a file, these bytes are a
 * profile for every stipple command. `*size`, unless that is NULL, gets their count; or, with
 * STIPPLE_TOO_SMALL, the count needed; or else 0. */
static __inline__ enum stipple_status stipple_snapshot(void *buffer, size_t capacity, size_t *size);

/* The rest is the binary interface, which programs do not use by name.
 *
 * libstipple.so answers one more name of confstr with the address of its table. libc refuses that
 * name without a system call. A weak symbol would not do, since linkers may settle it as absent,
 * and dlsym locks and allocates. This table never changes: a further one gets a further name. */
#define STIPPLE_TABLE_1 0x53747001

struct stipple_table_1 {
    void (*pause)(void);
    void (*resume)(void);
    void (*label)(const char *label);
    size_t (*snapshot_size)(void);
    enum stipple_status (*snapshot)(void *buffer, size_t capacity, size_t *size);
};

#ifdef __cplusplus
extern "C" {
#endif
/* Under a name of its own, since strict ISO C hides libc's declaration. */
__attribute__((__visibility__("default"))) size_t stipple_ask_(int, char *,
                                                               size_t) __asm__("confstr");
#ifdef __cplusplus
}
#endif

/* NULL if the library is not loaded. Each source file asks once. */
static __inline__ const struct stipple_table_1 *stipple_table_(void)
{
    static const struct stipple_table_1 *table;
    static int has_asked;
    if (__builtin_expect(!__atomic_load_n(&has_asked, __ATOMIC_ACQUIRE), 0)) {
        const struct stipple_table_1 *found;
        char answer[sizeof(void *)];
        int saved_errno = errno;
        if (stipple_ask_(STIPPLE_TABLE_1, answer, sizeof answer) == sizeof answer) {
            __builtin_memcpy(&found, answer, sizeof answer);
            __atomic_store_n(&table, found, __ATOMIC_RELAXED);
        }
        errno = saved_errno;
        __atomic_store_n(&has_asked, 1, __ATOMIC_RELEASE);
    }
    return __atomic_load_n(&table, __ATOMIC_RELAXED);
}

static __inline__ void stipple_pause(void)
{
    const struct stipple_table_1 *stipple = stipple_table_();
    if (stipple)
        stipple->pause();
}

static __inline__ void stipple_resume(void)
{
    const struct stipple_table_1 *stipple = stipple_table_();
    if (stipple)
        stipple->resume();
}

static __inline__ void stipple_label(const char *label)
{
    const struct stipple_table_1 *stipple = stipple_table_();
    if (stipple)
        stipple->label(label);
}

static __inline__ size_t stipple_snapshot_size(void)
{
    const struct stipple_table_1 *stipple = stipple_table_();
    return stipple ? stipple->snapshot_size() : 0;
}

static __inline__ enum stipple_status stipple_snapshot(void *buffer, size_t capacity, size_t *size)
{
    const struct stipple_table_1 *stipple = stipple_table_();
    if (stipple)
        return stipple->snapshot(buffer, capacity, size);
    if (size)
        *size = 0;
    return STIPPLE_NOT_PROFILED;
}

#endif
