#include "read/log.h"

#include <stddef.h>

#include "read/snapshot.h"

/* In the order of positions, so that an entry's mark is read before the rest of it. */
static void copy(const struct input_file *input, const struct rec_log *record, uint64_t capacity,
                 uint64_t start, char *bytes)
{
    for (uint64_t done = 0, part; done < record->head - start; done += part) {
        struct rec_log_place place = rec_log_place((start + done) % capacity);
        part = MIN(record->head - start - done, place.left);
        if (record->chunks[place.chunk])
            input_file_read(input, bytes + done, part, record->chunks[place.chunk] + place.index,
                            NULL);
    }
}

/* Passes over what is half overwritten, or not yet filled. */
static void find_entries(struct log *log, uint64_t start, uint64_t at, uint64_t size)
{
    while (at + sizeof(struct rec_recent) <= size) {
        struct rec_recent *entry = (void *)(log->bytes + at);
        uint64_t length = sizeof *entry + entry->key.depth * sizeof(rec_frame);
        bool is_entry = entry->mark == rec_log_mark(start + at) && length <= size - at;
        if (is_entry)
            g_ptr_array_add(log->entries, entry);
        at += is_entry ? length : REC_ALIGN;
    }
}

struct log log_read(const struct input_file *input, const struct rec_header *header)
{
    struct rec_log record = {0};
    input_file_read(input, &record, sizeof record, offsetof(struct rec_header, log), NULL);
    record.head -= record.head % REC_ALIGN;
    uint64_t capacity = REC_LOG_CAPACITY(rec_log_chunks(header->capacity));
    uint64_t size = MIN(record.head, capacity), start = record.head - size;
    struct log log = {g_malloc0(size), g_ptr_array_new(), record.gap_ns, record.gap_ns != 0};
    copy(input, &record, capacity, start, log.bytes);

    uint64_t head = snapshot_reread(input, offsetof(struct rec_header, log.head), record.head);
    uint64_t overwritten = head - start > capacity ? MIN(head - start - capacity, size) : 0;
    find_entries(&log, start, overwritten - overwritten % REC_ALIGN, size);
    if (start + overwritten > 0) {
        const struct rec_recent *oldest = log.entries->len ? log.entries->pdata[0] : NULL;
        log.since_ns = oldest ? MAX(log.since_ns, oldest->logged_ns) : UINT64_MAX;
    }
    return log;
}

void log_clear(struct log *log)
{
    g_free(log->bytes);
    g_ptr_array_unref(log->entries);
}
