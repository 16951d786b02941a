/* The recording's file as a bounded, append-only allocator that needs no descriptor.
 * Any thread or handler, of the creator or of its forked children, may call these at once. */
#ifndef STIPPLE_ARENA_H
#define STIPPLE_ARENA_H

#include "format.h"
#include "sys/sys.h"

#define ARENA_VIEWS 6

/* The file is mapped again, four times larger, whenever it outgrows its mapping: reserving the
 * whole cap would use up a host's RLIMIT_AS. Older views stay, so pointers never go stale. */
struct arena {
    struct rec_header *header;
    uint64_t capacity;   /* the file's length; never taken from the file, which others write */
    enum rec_full limit; /* what set the capacity */
    const char *newest;  /* the last word that this process allocated */
    unsigned newest_view;
    char *views[ARENA_VIEWS];
};

/* Records that can be done without leave the last eighth of the arena, or of what the disk
 * gives, to those that cannot. */
enum arena_need {
    ARENA_DETAIL,
    ARENA_RING, /* leaves a sixteenth, for the records that its samples need */
    ARENA_ESSENTIAL
};

/* Sizes the empty file `fd` sparsely, maps it and makes room for the header. `capacity` is a
 * whole number of pages. The caller may then close `fd`. Returns 0 or -errno. */
int arena_create(struct arena *arena, int fd, uint64_t capacity, enum rec_full limit);

/* Returns `size` zeroed bytes, aligned to REC_ALIGN and backed by the disk, and their offset.
 * Or NULL, with the reason in the header's `full`. */
void *arena_allocate(struct arena *arena, size_t size, enum arena_need need, rec_offset *offset);

/* Has the disk back the next `size` bytes now, so that they can be had with no system call. */
void arena_reserve(struct arena *arena, size_t size);

/* Stores a rec_bytes. Returns its offset, or 0. */
rec_offset arena_add_bytes(struct arena *arena, const void *data, size_t size);

/* The `size` bytes at an untrusted `offset`; NULL if they are not an aligned part of the arena. */
void *arena_at(struct arena *arena, rec_offset offset, size_t size);

#define ARENA_AT(arena, type, offset) ((type *)arena_at(arena, offset, sizeof(type)))

/* Puts the finished record at `offset`, whose link is `next`, at the front of `list`. */
void arena_publish(rec_offset *list, rec_offset *next, rec_offset offset);

/* Touching a mapping past the end of its file raises SIGBUS. If somebody has cut the file short,
 * this puts zeroed memory in its place: an arena that is full. Call it before each spell of use.
 * One system call. */
void arena_survive_truncation(struct arena *arena);

/* Refuses all further records, and cuts `fd`, the arena's file, to what is in use. */
void arena_seal(struct arena *arena, int fd);

/* Undoes arena_seal. */
void arena_unseal(struct arena *arena, int fd);

/* Counts one step along an untrusted list; false once it must have gone round in a circle. */
static inline bool arena_may_follow(const struct arena *arena, uint64_t *steps)
{
    return ++*steps < arena->capacity / sizeof(struct rec_escape);
}

#endif
