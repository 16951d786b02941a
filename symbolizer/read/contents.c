#include "read/contents.h"

#include <string.h>

#define MOST_PID (1 << 22)
#define SMALLEST_PAGE 4096
#define MOST_LEADING_ZEROS 64 /* of a record that is salvaged */

static bool is_pid(int32_t number)
{
    return number > 0 && number <= MOST_PID;
}

static bool looks_like_module(const struct records *records, rec_offset offset)
{
    const struct rec_module *module = records_peek(records, offset, sizeof *module);
    if (!module || module->id == 0 || module->id > records->header->last_module_id ||
        module->is_program > 1 || module->build_id_size > REC_MAX_BUILD_ID || module->unused ||
        module->segment_count == 0 || module->segment_count > REC_MAX_SEGMENTS)
        return false;
    const struct rec_bytes *path = records_peek(records, module->path, sizeof *path + 1);
    return path && path->size > 0 && path->size <= PATH_MAX && g_ascii_isgraph(path->data[0]);
}

static bool looks_like_process(const struct records *records, rec_offset offset)
{
    const struct rec_process *process = records_peek(records, offset, sizeof *process);
    static const uint8_t zeros[sizeof process->unused];
    return process && is_pid(process->pid) &&
           (process->parent_pid == 0 || is_pid(process->parent_pid)) &&
           process->next % REC_ALIGN == 0 && process->threads % REC_ALIGN == 0 &&
           process->start_ns >= records->header->run && process->end_ns >= process->start_ns &&
           process->at_start.user <= process->usage.user && process->state <= REC_EXECED &&
           process->is_forked == (offset != records->header->header_size) &&
           (!process->is_forked || process->at_start.user + process->at_start.system == 0) &&
           process->histograms_written <= 1 && memcmp(process->unused, zeros, sizeof zeros) == 0;
}

static bool looks_like_thread(const struct records *records, rec_offset offset)
{
    const struct rec_thread *thread = records_peek(records, offset, sizeof *thread);
    return thread && is_pid(thread->tid) && !thread->unused[0] && !thread->unused[1] &&
           thread->next % REC_ALIGN == 0 && thread->stacks % REC_ALIGN == 0 && thread->name[0] &&
           thread->process < offset && looks_like_process(records, thread->process);
}

static bool looks_like_ring(const struct records *records, rec_offset offset)
{
    const struct rec_ring *ring = records_peek(records, offset, sizeof *ring);
    return ring && (sizeof *ring + ring->capacity) % SMALLEST_PAGE == 0 && ring->draining <= 1 &&
           ring->next % REC_ALIGN == 0 && ring->head - ring->tail <= ring->capacity &&
           (!ring->owner || looks_like_thread(records, ring->owner));
}

static bool is_blank_page(const struct records *records, rec_offset offset)
{
    static const char zeros[SMALLEST_PAGE];
    const void *page = offset % sizeof zeros ? NULL : records_peek(records, offset, sizeof zeros);
    return page && memcmp(page, zeros, sizeof zeros) == 0;
}

static void salvage(struct records *records, enum record_kind kind,
                    bool (*looks_right)(const struct records *, rec_offset), GPtrArray *found)
{
    for (rec_offset at = sizeof(struct rec_header); at < records->size; at += REC_ALIGN) {
        if (is_blank_page(records, at))
            at += SMALLEST_PAGE - MOST_LEADING_ZEROS;
        const void *record = looks_right(records, at) ? records_take_one(records, kind, at) : NULL;
        if (record)
            g_ptr_array_add(found, (gpointer)record);
    }
}

void contents_find(struct contents *contents, struct records *records)
{
    const struct rec_header *header = records->header;
    *contents = (struct contents){g_ptr_array_new(), g_ptr_array_new(), g_ptr_array_new(),
                                  g_ptr_array_new(), g_ptr_array_new()};
    records_follow(records, RECORD_ESCAPE, header->escapes, contents->escapes);
    if (records->is_cut_short) {
        salvage(records, RECORD_RING, looks_like_ring, contents->rings);
        salvage(records, RECORD_THREAD, looks_like_thread, contents->threads);
        salvage(records, RECORD_MODULE, looks_like_module, contents->modules);
        salvage(records, RECORD_PROCESS, looks_like_process, contents->processes);
        return;
    }
    records_follow(records, RECORD_MODULE, header->modules, contents->modules);
    records_follow(records, RECORD_PROCESS, header->processes, contents->processes);
    for (guint i = 0; i < contents->processes->len; i++) {
        const struct rec_process *process = contents->processes->pdata[i];
        records_follow(records, RECORD_THREAD, process->threads, contents->threads);
    }
    records_follow(records, RECORD_RING, header->rings, contents->rings);
}

void contents_clear(struct contents *contents)
{
    g_ptr_array_unref(contents->modules);
    g_ptr_array_unref(contents->processes);
    g_ptr_array_unref(contents->threads);
    g_ptr_array_unref(contents->rings);
    g_ptr_array_unref(contents->escapes);
}

static void add_children(struct records *records, const rec_offset *trie, GPtrArray *stacks)
{
    for (unsigned i = 0; i < REC_TRIE_WIDTH; i++) {
        const void *stack = records_take_one(records, RECORD_STACK, trie[i]);
        if (stack)
            g_ptr_array_add(stacks, (gpointer)stack);
    }
}

GPtrArray *contents_stacks(struct records *records, const struct rec_thread *thread)
{
    GPtrArray *stacks = g_ptr_array_new();
    if (!records->is_cut_short) {
        records_follow(records, RECORD_STACK, thread->stacks, stacks);
        return stacks;
    }
    /* In the writer's index, older stacks lead to newer ones. */
    add_children(records, thread->trie, stacks);
    for (guint i = 0; i < stacks->len; i++)
        add_children(records, ((const struct rec_stack *)stacks->pdata[i])->trie, stacks);
    return stacks;
}

/* Returns how far the next entry is from the one at `position`, or 0 if that one is malformed. */
static uint32_t add_entry(const struct rec_ring *ring, uint64_t position, GPtrArray *entries)
{
    uint32_t index = (uint32_t)(position % ring->capacity), until_end = ring->capacity - index;
    const void *start = ring->data + index;
    uint32_t size = *(const uint32_t *)start;
    if (size == 0)
        return until_end;
    const struct rec_sample *entry = start;
    if (size < sizeof *entry || size > until_end || size > ring->head - position ||
        size != sizeof *entry + entry->key.depth * sizeof(rec_frame))
        return 0;
    g_ptr_array_add(entries, (gpointer)entry);
    return size;
}

GPtrArray *contents_ring_entries(struct records *records, const struct rec_ring *ring)
{
    GPtrArray *entries = g_ptr_array_new();
    uint64_t fill = ring->head - ring->tail, done = 0;
    if (fill <= ring->capacity && (ring->capacity | ring->tail) % REC_ALIGN == 0)
        for (uint32_t step = 1; step && done < fill; done += step)
            step = add_entry(ring, ring->tail + done, entries);
    records->is_damaged |= done != fill;
    return entries;
}

GPtrArray *contents_moments(struct records *records)
{
    GPtrArray *filled = g_ptr_array_new();
    for (unsigned chunk = 0; chunk < REC_TIMELINE_CHUNKS; chunk++) {
        size_t count = REC_TIMELINE_CHUNK_SLOTS(chunk);
        const struct rec_moment *moments =
            records_take(records, records->header->timeline.chunks[chunk], count * sizeof *moments);
        for (size_t i = 0; moments && i < count; i++)
            if (moments[i].stack)
                g_ptr_array_add(filled, (gpointer)&moments[i]);
    }
    return filled;
}
