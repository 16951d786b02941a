#include "host/tally.h"

#include <sys/mman.h>

#include "sys/sys.h"

#define FIRST_CAPACITY 4096

/* Puts `bucket` into the heap of `count` buckets, whose place `hole` is empty. */
static void sift_down(struct bucket *heap, size_t count, size_t hole, struct bucket bucket)
{
    for (size_t child; (child = 2 * hole + 1) < count; hole = child) {
        child += child + 1 < count && heap[child + 1].key > heap[child].key;
        if (heap[child].key <= bucket.key)
            break;
        heap[hole] = heap[child];
    }
    heap[hole] = bucket;
}

/* qsort may allocate. */
static void heap_sort(struct bucket *buckets, size_t count)
{
    for (size_t i = count / 2; i-- > 0;)
        sift_down(buckets, count, i, buckets[i]);
    while (count-- > 1) {
        struct bucket last = buckets[count];
        buckets[count] = buckets[0];
        sift_down(buckets, count, 0, last);
    }
}

void tally_sort(struct tally *tally)
{
    struct bucket *buckets = tally->buckets;
    heap_sort(buckets, tally->count);
    size_t kept = 0;
    for (size_t i = 0; i < tally->count; i++) {
        if (kept > 0 && buckets[kept - 1].key == buckets[i].key)
            buckets[kept - 1].count += buckets[i].count;
        else
            buckets[kept++] = buckets[i];
    }
    tally->count = kept;
}

static bool grow(struct tally *tally)
{
    size_t capacity = tally->capacity ? 2 * tally->capacity : FIRST_CAPACITY;
    size_t size = capacity * sizeof(struct bucket);
    long grown = tally->buckets ? SYS(mremap, tally->buckets, size / 2, size, MREMAP_MAYMOVE)
                                : (long)sys_map(size);
    if (grown <= 0)
        return false;
    tally->buckets = (struct bucket *)grown;
    tally->capacity = capacity;
    return true;
}

bool tally_add(struct tally *tally, uint64_t key, uint64_t count)
{
    if (count == 0)
        return true;
    if (tally->count == tally->capacity) {
        tally_sort(tally);
        if (tally->count >= tally->capacity / 2 && !grow(tally))
            return false;
    }
    tally->buckets[tally->count++] = (struct bucket){key, count};
    return true;
}

void tally_free(struct tally *tally)
{
    if (tally->buckets)
        SYS(munmap, tally->buckets, tally->capacity * sizeof(struct bucket));
}
