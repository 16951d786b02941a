/* What a profile covers and what it misses: the heading of every report. */
#ifndef STIPPLE_ACCOUNT_H
#define STIPPLE_ACCOUNT_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

struct account {
    bool has_no_clock;              /* some input was a bare histogram */
    uint64_t cpu_ns;                /* real user and system time, as the kernel counted it */
    uint64_t sampled_ns;            /* the time that stacks stand for */
    uint64_t loading_ns;            /* the part of that which the kernel counted, not the samples */
    uint64_t lost_ns, lost_periods; /* the time that only markers stand for */
    uint64_t waiting_ns;            /* that threads spent blocked; no part of the figures above */
    uint64_t signals;               /* samples taken */
    GPtrArray *notes;               /* sentences on what is missing or doubtful, and what to do */
    struct {
        const char *description;          /* NULL unless the samples are only a part of all that */
        uint64_t whole_periods, whole_ns; /* the weight of all samples */
        bool is_estimate;                 /* the weights come from a sample of the moments */
    } filter;
};

/* Adds a note, unless the same one is there. */
void account_note(struct account *account, const char *format, ...) G_GNUC_PRINTF(2, 3);

#endif
