/* What the inputs say about themselves, added up: real CPU time, and all that went wrong. */
#ifndef STIPPLE_LEDGER_H
#define STIPPLE_LEDGER_H

#include <glib.h>
#include <stdbool.h>

#include "preload/format.h"

#define ROLL_NAMES 3
#define ESCAPE_REASONS REC_ESCAPE_KINDS

/* How often something happened, and the first few names that it happened to. */
struct roll {
    uint64_t count;
    char *names[ROLL_NAMES];
    bool has_more_names;
};

/* Packs store these numbers. */
enum ledger_roll {
    ROLL_SKIPPED, /* its names are reasons */
    ROLL_CUT_SHORT,
    ROLL_DAMAGED,
    ROLL_PACK_INCOMPLETE,
    ROLL_LIVE,
    ROLL_KILLED,
    ROLL_OTHER_MODULE, /* histograms whose file names speak of another binary */
    ROLL_ESCAPED,      /* plus an enum rec_escape_reason */
    ROLL_FULL = ROLL_ESCAPED + ESCAPE_REASONS, /* plus an enum rec_full */
    ROLL_KINDS = ROLL_FULL + REC_FULL_MEMORY + 1
};

struct ledger {
    GHashTable *runs;
    GHashTable *kernels; /* the same runs, by their start and their machine's boot */
    struct roll rolls[ROLL_KINDS];
    uint64_t granularity;      /* the finest, or 0 */
    uint64_t resolution_ns;    /* the longest tick plus period */
    uint64_t anonymous_ns;     /* sampled outside every ELF file */
    uint64_t inherited_cpu_ns; /* of packs that had no ledger */
    bool has_jvm;
    uint64_t end_ns[REC_END_KINDS];
    uint64_t loss_ns[REC_COUNTER_SLOTS];
    uint64_t mishaps[REC_COUNTER_SLOTS];
    struct {
        int error;
        uint32_t hz;
        uint64_t signals, sampled_ns;
    } without_perf; /* the recordings in which it was refused */
    struct {
        uint64_t periods, outside_periods;
    } histograms;
};

struct cpu_time {
    uint64_t total_ns;
    uint64_t before_ns;  /* before each run's first process loaded the library */
    uint64_t watched_ns; /* while the library was sampling, or charged to loading */
};

/* A process tree. Its CPU time has two lower bounds: what its recorded processes used, and what
 * one of them used together with the descendants that it waited for, recorded or not. */
struct ledger_run {
    uint64_t first_start_ns;
    struct cpu_time cpu; /* whose total is the second bound */
};

void ledger_init(struct ledger *ledger);
void ledger_clear(struct ledger *ledger);

void ledger_enroll(struct ledger *ledger, unsigned roll, const char *name, uint64_t count);

/* The process tree that a recording is part of. */
struct ledger_run *ledger_find_run(struct ledger *ledger, const struct rec_header *header);
struct ledger_run *ledger_run_of(struct ledger *ledger, const char *id);

/* Keeps the finest that is a power of two. */
void ledger_add_granularity(struct ledger *ledger, uint64_t granularity);

/* `counted_ns` is what the process's samples and losses stand for. Returns its CPU time so far. */
uint64_t ledger_add_process(struct ledger_run *run, const struct rec_process *process,
                            uint64_t counted_ns);
void ledger_add_loading(struct ledger_run *run, uint64_t ns);

struct cpu_time ledger_cpu(const struct ledger *ledger);

/* Adds, and stops at a bound that is far from overflow. */
uint64_t bounded_sum(uint64_t a, uint64_t b);

#endif
