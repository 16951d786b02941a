/* Adds samples up into rows, by a key. */
#ifndef STIPPLE_ROWS_H
#define STIPPLE_ROWS_H

#include "model/keys.h"

struct row {
    struct identity identity;
    struct place place;  /* the first that fell in it */
    char *name;          /* not escaped */
    struct weight self;  /* of the samples whose innermost frame is here */
    struct weight total; /* of those with any frame here; recursion counts once */
    bool is_inlined;     /* wherever it was seen */
    const struct sample *last_counted;
};

/* Returns the rows of a named profile, hottest first. The array owns them. */
GPtrArray *rows_by(const struct profile *profile, const struct key *key, bool full_names);

void weight_add(struct weight *sum, struct weight part);

#endif
