/* Counts by key, in mapped memory that follows the number of distinct keys. */
#ifndef STIPPLE_TALLY_H
#define STIPPLE_TALLY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct bucket {
    uint64_t key, count;
};

/* Starts as all zeros. */
struct tally {
    struct bucket *buckets;
    size_t count, capacity;
};

/* False if there is no memory. */
bool tally_add(struct tally *tally, uint64_t key, uint64_t count);

/* Leaves one bucket for each key, ascending. */
void tally_sort(struct tally *tally);

void tally_free(struct tally *tally);

#endif
