/* What all threads of this process share while it is sampled. Handler-safe. */
#ifndef STIPPLE_SESSION_H
#define STIPPLE_SESSION_H

#include "store/arena.h"

/* Private copies of what the recording's header also says, since others can write to that. */
struct session {
    bool is_sampling; /* false before the start, after the finish, and if neither could be made */
    bool may_use_perf;
    int signal;
    int pid; /* a child made by vfork or a raw clone has all this too, but is not sampled */
    unsigned max_depth;
    uint32_t ring_capacity;
    unsigned thread_count;
    uint64_t period_ns, tick_ns;
    uint64_t event_period_ns; /* what perf is asked for; a little under period_ns, or equal */
    uint64_t busy_ns;         /* CPU time after which a thread is worth a perf event */
    struct rec_process *process;
    rec_offset process_offset;
    /* Our threads hold this ring and all after it, so a search for a free one may stop here. A race
     * can hide one, but only until the next is freed. */
    rec_offset busy_rings;
    struct arena arena;
};

extern INTERNAL struct session session;

/* Whether the caller is the process that the session describes. Whatever uses the recording
 * outside the handler asks this first, so it also makes that safe. Two system calls. */
bool session_is_ours(void);

/* Whether the untrusted `thread` is the record of a thread of this process. */
bool session_has_thread(rec_offset thread);

/* Enters the calling process into the recording. False if there is no room. */
bool session_add_process(bool is_forked);

/* Writes down the CPU time that the process has really used. */
void session_update_usage(void);

/* Runs `function(argument)`, which opens and closes descriptors, where the host cannot notice,
 * on the stack that ends at `top`. The caller has blocked all signals. It may fail to run. */
void session_call_with_descriptors(void *argument, void (*function)(void *), void *top);

static inline void session_count(enum rec_mishap mishap)
{
    arena_survive_truncation(&session.arena);
    FETCH_ADD(session.arena.header->mishaps[mishap], 1);
}

#endif
