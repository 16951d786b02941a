#include "host/threads.h"

#include <limits.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "host/altstack.h"
#include "host/masks.h"
#include "sample/brief.h"
#include "sample/session.h"

#define POINTER_BITS 48
#define LAST_BUILT_IN_KEY 31 /* glibc allocates room for the values of higher ones */
#define LARGEST_MAIN_STACK (UINT64_C(1) << 30)

static struct thread *all_threads;
static uint64_t free_threads; /* a pointer, under a count of changes that defeats ABA */
static pthread_key_t ending;
static bool is_initialized;

struct thread *threads_first(void)
{
    return LOAD(all_threads);
}

static struct thread *first_free(uint64_t list)
{
    return (struct thread *)(list & ((UINT64_C(1) << POINTER_BITS) - 1));
}

static uint64_t with_first(uint64_t list, struct thread *thread)
{
    return ((list >> POINTER_BITS) + 1) << POINTER_BITS | (uint64_t)thread;
}

static void push_free(struct thread *thread)
{
    uint64_t list = LOAD(free_threads);
    do
        STORE(thread->next_free, first_free(list));
    while (!COMPARE_AND_SWAP(free_threads, list, with_first(list, thread)));
}

static struct thread *pop_free(void)
{
    uint64_t list = LOAD(free_threads);
    struct thread *thread;
    while ((thread = first_free(list)) &&
           !COMPARE_AND_SWAP(free_threads, list, with_first(list, LOAD(thread->next_free)))) {
    }
    return thread;
}

static struct thread *map_thread(void)
{
    size_t below = sys_page_size + SIGNAL_STACK_SIZE + SAMPLER_STACK_SIZE;
    size_t size = round_up(below + sizeof(struct thread), sys_page_size);
    char *memory = sys_map(size);
    if (!memory)
        return NULL;
    SYS(mprotect, memory, sys_page_size, PROT_NONE);
    /* At the very top, so that one page serves for it and for the sampler's first frames. */
    struct thread *thread = (struct thread *)(void *)(memory + size) - 1;
    thread->next = LOAD(all_threads);
    while (!COMPARE_AND_SWAP(all_threads, thread->next, thread)) {
    }
    return thread;
}

struct thread *threads_prepare(void *function, size_t stack_size)
{
    if (!is_initialized || !session_is_ours())
        return NULL;
    struct thread *thread = pop_free();
    if (!thread && !(thread = map_thread())) {
        session_count(REC_MISHAP_THREAD_UNSAMPLED);
        return NULL;
    }
    thread->function = function;
    thread->stack_size = stack_size;
    FETCH_ADD(session.thread_count, 1);
    return thread;
}

void threads_discard(struct thread *thread)
{
    STORE(thread->is_running, false);
    FETCH_SUB(session.thread_count, 1);
    push_free(thread);
}

static void begin(struct thread *thread, struct address_range stack)
{
    thread->id = pthread_self();
    thread->destructor_rounds = 0;
    label_set(&thread->sampler.label, NULL);
    if (!altstack_begin(thread)) {
        session_count(REC_MISHAP_THREAD_UNSAMPLED);
        threads_discard(thread);
        return;
    }
    pthread_setspecific(ending, thread);
    masks_begin(thread);
    sampler_start(&thread->sampler, stack, thread->function);
    STORE(thread->is_running, true);
    masks_admit_signal(thread);
}

void threads_begin(struct thread *thread)
{
    /* glibc keeps a thread's descriptor within the last page of its stack. Asking for the exact
     * bounds would allocate. */
    uint64_t top = (uint64_t)pthread_self();
    begin(thread, (struct address_range){top + sys_page_size - thread->stack_size, top});
}

/* A key's destructor runs however the thread ends: by return, pthread_exit or cancellation. */
static void end(void *argument)
{
    struct thread *thread = argument;
    if (++thread->destructor_rounds < PTHREAD_DESTRUCTOR_ITERATIONS) {
        pthread_setspecific(ending, thread); /* let the host's destructors be sampled first */
        return;
    }
    /* The last thread goes on to run the exit handlers. */
    if (thread != this_thread() || !session_is_ours() || LOAD(session.thread_count) == 1)
        return;
    uint64_t mask = sys_mask_signals(SIG_BLOCK, ALL_SIGNALS);
    sampler_settle(&thread->sampler);
    sampler_suspend(&thread->sampler);
    track_close(&thread->sampler.track);
    bool is_stack_free = altstack_end(thread);
    STORE(this_sampler, NULL);
    if (is_stack_free)
        threads_discard(thread);
    sys_mask_signals(SIG_SETMASK, mask | SIGNAL_BIT(session.signal));
}

/* Destructors run in the order of their keys. A high one lets the host's go first, and leaves it
 * the numbers that it would have had. */
static bool create_late_key(void)
{
    pthread_key_t lower[LAST_BUILT_IN_KEY];
    unsigned count = 0;
    int error;
    while (!(error = pthread_key_create(&ending, end)) && ending < LAST_BUILT_IN_KEY)
        lower[count++] = ending;
    while (count > 0)
        pthread_key_delete(lower[--count]);
    return !error;
}

void threads_init(char **arguments)
{
    is_initialized = create_late_key();
    brief_init();
    /* The kernel maps nothing else into the room that it keeps for the main stack. */
    uint64_t top = (uint64_t)arguments, size = min_of(sys_limit(RLIMIT_STACK), LARGEST_MAIN_STACK);
    struct thread *thread = threads_prepare(NULL, size);
    if (thread)
        begin(thread, (struct address_range){top - size, top});
}

void threads_rename(pthread_t id, const char *name)
{
    for (struct thread *thread = threads_first(); thread; thread = thread->next)
        if (LOAD(thread->is_running) && pthread_equal(thread->id, id))
            track_rename(&thread->sampler.track, name);
}

void threads_stop_clocks(void)
{
    STORE(is_initialized, false);
    for (struct thread *thread = threads_first(); thread; thread = thread->next)
        if (LOAD(thread->is_running))
            sampler_suspend(&thread->sampler);
}

void threads_after_fork(bool is_sampled)
{
    struct thread *self = this_thread();
    free_threads = 0;
    session.thread_count = self ? 1 : 0;
    for (struct thread *thread = all_threads; thread; thread = thread->next)
        if (thread != self) {
            thread->is_running = false;
            push_free(thread);
        }
    if (!self)
        return;
    /* Neither the timer nor the perf event's page is inherited. */
    self->sampler.clocks = (struct clocks){.event_fd = -1};
    if (is_sampled && is_initialized)
        sampler_start(&self->sampler, self->sampler.track.walker.stack, NULL);
    masks_after_fork(self);
}
