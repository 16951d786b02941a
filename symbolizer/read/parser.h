/* The state of reading one recording, shared by the files that read its parts. */
#ifndef STIPPLE_PARSER_H
#define STIPPLE_PARSER_H

#include "read/contents.h"
#include "read/reading.h"

struct parsed_process {
    const struct rec_process *record;
    struct process *process;          /* NULL until it is known to have a thread */
    const struct thread *main_thread; /* or NULL */
    uint64_t counted_ns;
};

struct parsed_thread {
    struct parsed_process *parent;
    const struct thread *thread;
    const struct rec_thread *record; /* NULL for the threads that found no room for one */
    uint64_t drained_ns;             /* the time of its latest sample in the log */
};

struct parser {
    struct reading *reading;
    const struct input_file *input; /* set if a period is read */
    struct records records;
    struct contents contents;
    const char *program, *command, *host;
    GHashTable *modules;   /* struct module, by id */
    GHashTable *processes; /* struct parsed_process, by offset */
    GHashTable *threads;   /* struct parsed_thread, by offset */
    GHashTable *samples;   /* struct sample, by the offset of its rec_stack */
    GHashTable *labels;    /* their text, by offset */
    GPtrArray *locations;  /* scratch */
    uint64_t drained_periods;
};

static inline uint64_t parser_time_since_1970(const struct parser *parser, uint64_t monotonic_ns)
{
    const struct rec_header *header = parser->records.header;
    return header->start_realtime_ns + (monotonic_ns - header->start_ns);
}

#endif
