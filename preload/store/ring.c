#include "store/ring.h"

uint32_t ring_capacity_for(size_t largest_entry)
{
    /* Half for waiting entries, a quarter for the new one, a quarter lost to wrapping around. */
    size_t size = round_up(sizeof(struct rec_ring) + 4 * largest_entry, sys_page_size);
    return (uint32_t)(size - sizeof(struct rec_ring));
}

bool ring_create(struct ring *ring, struct arena *arena, uint32_t capacity, rec_offset owner)
{
    rec_offset offset;
    struct rec_ring *record = arena_allocate(arena, sizeof *record + capacity, ARENA_RING, &offset);
    if (!record)
        return false;
    record->capacity = capacity;
    record->owner = owner;
    arena_publish(&arena->header->rings, &record->next, offset);
    *ring = (struct ring){record, capacity};
    return true;
}

bool ring_load(struct ring *ring, struct arena *arena, rec_offset offset, uint32_t capacity)
{
    *ring = (struct ring){arena_at(arena, offset, sizeof *ring->record + capacity), capacity};
    return ring->record && ring->record->capacity == capacity;
}

bool ring_acquire(struct ring *ring, rec_offset former, rec_offset owner)
{
    return LOAD(ring->record->owner) == former &&
           COMPARE_AND_SWAP(ring->record->owner, former, owner);
}

void ring_release(struct ring *ring)
{
    STORE(ring->record->owner, 0);
}

HOT uint64_t ring_fill(const struct ring *ring)
{
    return LOAD(ring->record->head) - LOAD(ring->record->tail);
}

/* Whatever `position` is, the result is aligned and at least REC_ALIGN from the end. */
static uint32_t index_of(const struct ring *ring, uint64_t position)
{
    return (uint32_t)(position % ring->capacity) & ~(REC_ALIGN - 1);
}

static uint32_t *size_field(const struct ring *ring, uint32_t index)
{
    return (uint32_t *)(void *)(ring->record->data + index);
}

HOT void *ring_reserve(struct ring *ring, uint32_t size)
{
    uint64_t head = LOAD(ring->record->head), fill = head - LOAD(ring->record->tail);
    uint32_t index = index_of(ring, head), until_end = ring->capacity - index;
    uint32_t skipped = until_end < size ? until_end : 0;
    if (fill > ring->capacity || fill + skipped + size > ring->capacity)
        return NULL;
    if (!skipped)
        return ring->record->data + index;
    *size_field(ring, index) = 0;
    STORE(ring->record->head, head + skipped);
    return ring->record->data;
}

HOT void ring_commit(struct ring *ring, uint32_t size)
{
    uint64_t head = LOAD(ring->record->head);
    *size_field(ring, index_of(ring, head)) = size;
    STORE(ring->record->head, head + size);
}

bool ring_try_begin_drain(struct ring *ring)
{
    return !EXCHANGE(ring->record->draining, 1);
}

void ring_end_drain(struct ring *ring)
{
    STORE(ring->record->draining, 0);
}

const void *ring_peek(struct ring *ring, uint32_t *size)
{
    uint64_t head = LOAD(ring->record->head), tail = LOAD(ring->record->tail);
    if (head == tail)
        return NULL;
    uint32_t index = index_of(ring, tail);
    if (*size_field(ring, index) == 0) {
        tail += ring->capacity - index;
        index = 0;
    }
    uint64_t fill = head - tail;
    *size = fill ? LOAD(*size_field(ring, index)) : 0;
    bool is_entry = *size != 0 && *size % REC_ALIGN == 0 && *size <= ring->capacity - index &&
                    *size <= fill && fill <= ring->capacity;
    STORE(ring->record->tail, is_entry ? tail : head);
    return is_entry ? ring->record->data + index : NULL;
}

void ring_consume(struct ring *ring, uint32_t size)
{
    STORE(ring->record->tail, LOAD(ring->record->tail) + size);
}
