#include "read/records.h"

#include <stddef.h>

static const struct {
    size_t size, next;
} layouts[] = {
#define LAYOUT(type)                                     \
    {                                                    \
        sizeof(struct type), offsetof(struct type, next) \
    }
    [RECORD_MODULE] = LAYOUT(rec_module), [RECORD_PROCESS] = LAYOUT(rec_process),
    [RECORD_THREAD] = LAYOUT(rec_thread), [RECORD_STACK] = LAYOUT(rec_stack),
    [RECORD_RING] = LAYOUT(rec_ring),     [RECORD_ESCAPE] = LAYOUT(rec_escape),
};

void records_open(struct records *records, const void *bytes, size_t size)
{
    const struct rec_header *header = bytes;
    uint64_t used = header->used & ~REC_SEALED;
    *records = (struct records){.header = header,
                                .size = MIN(size, REC_MAX_SIZE),
                                .taken = g_malloc0(size / REC_ALIGN / 8 + 1),
                                .is_cut_short = size < used};
}

void records_close(struct records *records)
{
    g_free(records->taken);
}

const void *records_peek(const struct records *records, rec_offset offset, size_t size)
{
    if (offset < sizeof(struct rec_header) || offset % REC_ALIGN || offset > records->size ||
        size > records->size - offset)
        return NULL;
    return (const char *)records->header + offset;
}

/* What a refused record has marked stays marked, or it could be made to cost that much again. */
static bool mark(struct records *records, size_t offset, size_t size)
{
    for (size_t unit = offset / REC_ALIGN; unit * REC_ALIGN < offset + size; unit++) {
        guint8 bit = (guint8)(1u << unit % 8);
        if (records->taken[unit / 8] & bit)
            return false;
        records->taken[unit / 8] |= bit;
    }
    return true;
}

const void *records_take(struct records *records, rec_offset offset, size_t size)
{
    const void *record = records_peek(records, offset, size);
    if (record && mark(records, offset, size))
        return record;
    records->is_damaged |= offset != 0;
    return NULL;
}

const struct rec_bytes *records_take_bytes(struct records *records, rec_offset offset)
{
    const struct rec_bytes *bytes = records_peek(records, offset, sizeof *bytes);
    bytes = records_take(records, offset, sizeof *bytes + (bytes ? (size_t)bytes->size : 0) + 1);
    if (bytes && bytes->data[bytes->size] != '\0') {
        records->is_damaged = true;
        return NULL;
    }
    return bytes;
}

rec_offset records_offset(const struct records *records, const void *record)
{
    return (rec_offset)((const char *)record - (const char *)records->header);
}

static size_t size_of_array(enum record_kind kind, const void *record)
{
    switch (kind) {
    case RECORD_MODULE:
        return ((const struct rec_module *)record)->segment_count * sizeof(struct rec_segment);
    case RECORD_STACK:
        return ((const struct rec_stack *)record)->key.depth * sizeof(rec_frame);
    case RECORD_RING:
        return ((const struct rec_ring *)record)->capacity;
    default:
        return 0;
    }
}

const void *records_take_one(struct records *records, enum record_kind kind, rec_offset offset)
{
    size_t size = layouts[kind].size;
    const void *record = records_peek(records, offset, size);
    return records_take(records, offset, record ? size + size_of_array(kind, record) : size);
}

void records_follow(struct records *records, enum record_kind kind, rec_offset first,
                    GPtrArray *found)
{
    guint start = found->len;
    for (const void *record; (record = records_take_one(records, kind, first));) {
        g_ptr_array_add(found, (gpointer)record);
        first = G_STRUCT_MEMBER(const rec_offset, record, layouts[kind].next);
    }
    for (guint end = found->len; start + 1 < end; start++, end--) {
        gpointer newer = found->pdata[start];
        found->pdata[start] = found->pdata[end - 1];
        found->pdata[end - 1] = newer;
    }
}
