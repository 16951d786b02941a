/* The library's share of each thread of the host, from its start to its end. */
#ifndef STIPPLE_THREADS_H
#define STIPPLE_THREADS_H

#include <pthread.h>

#include "sample/sampler.h"

/* Also holds the host's SA_ONSTACK handlers, where the host has given them no stack. */
#define SIGNAL_STACK_SIZE ((size_t)256 << 10)

/* A signal of the host's that waits for the host to unblock it; see masks.h. */
struct held_signal {
    unsigned state;
    siginfo_t info;
};

/* The top of one mapping: a guard page, the signal stack, the sampler's stack, and this.
 * It is reused but never unmapped, so any thread may look at any other's. */
struct thread {
    struct sampler sampler;
    struct thread *next, *next_free;
    bool is_running;
    pthread_t id;

    void *function, *argument; /* what the host asked it to run */
    size_t stack_size;
    unsigned destructor_rounds;

    stack_t host_signal_stack; /* see altstack.h */
    uint64_t blocked_with;     /* the rest: see masks.h */
    bool is_blocking, is_waiting, is_parked, was_woken_by_sample;
    struct held_signal held;
};

static inline struct thread *this_thread(void)
{
    return (struct thread *)this_sampler;
}

static inline void *thread_signal_stack(struct thread *thread)
{
    return (char *)thread - SAMPLER_STACK_SIZE - SIGNAL_STACK_SIZE;
}

/* Begins to sample the main thread, whose stack holds `arguments`. */
void threads_init(char **arguments);

/* The first of all that were ever made, running or not. */
struct thread *threads_first(void);

/* Gets ready for a thread that will run `function` on a stack of `stack_size`.
 * NULL if it cannot be sampled. */
struct thread *threads_prepare(void *function, size_t stack_size);

/* The prepared thread was not started after all. */
void threads_discard(struct thread *thread);

/* Samples the calling thread until it ends. */
void threads_begin(struct thread *thread);

/* A thread looks up its own name only while it is busy. */
void threads_rename(pthread_t id, const char *name);

/* Ends the signals of all threads, for good. */
void threads_stop_clocks(void);

/* In a forked child: forgets the parent's threads, and samples this one afresh, or not at all. */
void threads_after_fork(bool is_sampled);

#endif
