#include "store/recent.h"

#include <stddef.h>
#include <string.h>

/* Returns NULL if there is no room for it. */
static char *chunk_at(struct arena *arena, unsigned chunk)
{
    size_t size = REC_LOG_CHUNK_SIZE(chunk);
    rec_offset *link = &arena->header->log.chunks[chunk], offset = LOAD(*link), fresh;
    if (!offset && arena_allocate(arena, size, ARENA_ESSENTIAL, &fresh) &&
        COMPARE_AND_SWAP(*link, offset, fresh))
        offset = fresh;
    return arena_at(arena, offset, size);
}

/* Chunks are made as they are reached, unless stacks might take their room first. */
static void claim_room(struct arena *arena, unsigned chunks)
{
    if (!LOAD(arena->header->log.chunks[chunks - 1]) &&
        LOAD(arena->header->used) > arena->capacity / 4)
        for (unsigned chunk = 0; chunk < chunks && chunk_at(arena, chunk); chunk++) {
        }
}

static bool put(struct arena *arena, uint64_t capacity, uint64_t position, const void *data,
                size_t size)
{
    for (size_t done = 0, part; done < size; done += part) {
        struct rec_log_place place = rec_log_place((position + done) % capacity);
        char *chunk = chunk_at(arena, place.chunk);
        if (!chunk)
            return false;
        part = min_of(size - done, place.left);
        memcpy(chunk + place.index, (const char *)data + done, part);
    }
    return true;
}

void recent_add(struct arena *arena, struct rec_recent entry, const rec_frame *frames)
{
    struct rec_log *log = &arena->header->log;
    unsigned chunks = rec_log_chunks(arena->capacity);
    uint64_t capacity = REC_LOG_CAPACITY(chunks);
    if (capacity == 0)
        return;
    claim_room(arena, chunks);
    if (entry.key.depth * sizeof *frames > capacity / 4)
        entry.key.depth = 0;
    size_t frames_size = entry.key.depth * sizeof *frames, rest = offsetof(typeof(entry), periods);
    uint64_t position = FETCH_ADD(log->head, sizeof entry + frames_size);
    entry.logged_ns = sys_clock_ns(CLOCK_MONOTONIC);
    entry.mark = rec_log_mark(position);
    /* NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): there is a chunk */
    struct rec_log_place place = rec_log_place(position % capacity & ~(REC_ALIGN - 1));
    bool is_filled =
        put(arena, capacity, position + rest, (const char *)&entry + rest, sizeof entry - rest) &&
        put(arena, capacity, position + sizeof entry, frames, frames_size);
    char *chunk = is_filled ? chunk_at(arena, place.chunk) : NULL;
    if (chunk)
        STORE(*(uint32_t *)(void *)(chunk + place.index), entry.mark);
    else
        STORE(log->gap_ns, entry.logged_ns);
}
