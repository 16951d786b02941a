#include "model/rows.h"

#include <string.h>

struct grouping {
    const struct key *key;
    bool full_names;
    GHashTable *by_identity;
    GPtrArray *rows;
};

void weight_add(struct weight *sum, struct weight part)
{
    sum->periods += part.periods;
    sum->ns += part.ns;
}

static guint hash_identity(gconstpointer pointer)
{
    const struct identity *identity = pointer;
    return g_direct_hash(identity->object) + 31 * g_int64_hash(&identity->number);
}

static gboolean equal_identities(gconstpointer left, gconstpointer right)
{
    const struct identity *a = left, *b = right;
    return a->object == b->object && a->number == b->number;
}

static void free_row(gpointer pointer)
{
    struct row *row = pointer;
    g_free(row->name);
    g_free(row);
}

static struct row *row_at(struct grouping *grouping, const struct place *place)
{
    struct identity identity = grouping->key->identify(place);
    struct row *row = g_hash_table_lookup(grouping->by_identity, &identity);
    if (row)
        return row;
    row = g_new(struct row, 1);
    *row = (struct row){
        .identity = identity,
        .place = *place,
        .name = grouping->key->name_row(place, grouping->full_names),
        .is_inlined = grouping->key->has_inlining,
    };
    g_hash_table_insert(grouping->by_identity, &row->identity, row);
    g_ptr_array_add(grouping->rows, row);
    return row;
}

static void count_sample(struct grouping *grouping, const struct sample *sample)
{
    for (guint depth = 0; depth < sample->stack->depth; depth++) {
        const struct location *location = sample->stack->locations[depth];
        for (guint i = 0; i < location->frame_count; i++) {
            struct place place = {sample, location, &location->frames[i]};
            struct row *row = row_at(grouping, &place);
            if (depth == 0 && i == 0)
                weight_add(&row->self, sample->weight);
            if (row->last_counted != sample)
                weight_add(&row->total, sample->weight);
            row->last_counted = sample;
            if (i + 1 == location->frame_count)
                row->is_inlined = false;
            if (!grouping->key->has_callers)
                return;
        }
    }
}

static int heavier_first(const struct profile *profile, struct weight left, struct weight right)
{
    uint64_t a = profile_measure(profile, left), b = profile_measure(profile, right);
    return (a < b) - (a > b);
}

static int compare_rows(gconstpointer left, gconstpointer right, gpointer profile)
{
    const struct row *a = *(struct row *const *)left, *b = *(struct row *const *)right;
    int order = heavier_first(profile, a->self, b->self);
    if (!order)
        order = heavier_first(profile, a->total, b->total);
    return order ? order : strcmp(a->name, b->name);
}

GPtrArray *rows_by(const struct profile *profile, const struct key *key, bool full_names)
{
    g_autoptr(GHashTable) by_identity = g_hash_table_new(hash_identity, equal_identities);
    GPtrArray *rows = g_ptr_array_new_with_free_func(free_row);
    struct grouping grouping = {key, full_names, by_identity, rows};
    for (guint i = 0; i < profile->samples->len; i++)
        count_sample(&grouping, profile->samples->pdata[i]);
    g_ptr_array_sort_with_data(rows, compare_rows, (gpointer)profile);
    return rows;
}
