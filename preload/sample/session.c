#include "sample/session.h"

#include <sys/resource.h>

#include "sample/pause.h"
#include "sys/cpu.h"

struct session session;

bool session_is_ours(void)
{
    arena_survive_truncation(&session.arena);
    return session.pid != 0 && SYS(getpid) == session.pid;
}

bool session_has_thread(rec_offset thread)
{
    const struct rec_thread *record = ARENA_AT(&session.arena, struct rec_thread, thread);
    return record && record->process == session.process_offset;
}

void session_call_with_descriptors(void *argument, void (*function)(void *), void *top)
{
    if (LOAD(session.thread_count) > 1)
        sys_call_with_own_descriptors(argument, function, top);
    else
        cpu_call_on_stack(argument, function, top);
}

static uint64_t nanoseconds(struct timeval time)
{
    return (uint64_t)time.tv_sec * NS_PER_S + (uint64_t)time.tv_usec * 1000;
}

void session_update_usage(void)
{
    struct rusage self = {0}, children = {0};
    sys_clock_ns(CLOCK_THREAD_CPUTIME_ID); /* or getrusage may omit the time since the last tick */
    if (SYS(getrusage, RUSAGE_SELF, &self) != 0 || SYS(getrusage, RUSAGE_CHILDREN, &children) != 0)
        return;
    struct rec_process *process = session.process;
    STORE(process->usage.user, nanoseconds(self.ru_utime));
    STORE(process->usage.system, nanoseconds(self.ru_stime));
    STORE(process->usage.children, nanoseconds(children.ru_utime) + nanoseconds(children.ru_stime));
    STORE(process->end_ns, sys_clock_ns(CLOCK_MONOTONIC));
}

bool session_add_process(bool is_forked)
{
    session.busy_rings = 0;
    long pid = SYS(getpid);
    struct rec_process *process =
        arena_allocate(&session.arena, sizeof *process, ARENA_ESSENTIAL, &session.process_offset);
    if (!process || pid < 0)
        return false;
    if (is_forked)
        process->request = session.process->request;
    session.process = process;
    session.pid = process->pid = (int)pid;
    process->parent_pid = (int)SYS(getppid);
    process->is_forked = is_forked;
    process->start_ns = process->end_ns = sys_clock_ns(CLOCK_MONOTONIC);
    process->began_paused = pause_is_on();
    if (!is_forked) { /* a forked child's clocks start from zero */
        session_update_usage();
        process->at_start = process->usage;
    }
    arena_publish(&session.arena.header->processes, &process->next, session.process_offset);
    return true;
}
