#include "sample/clocks.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <sys/mman.h>

#include "sample/session.h"
#include "sys/sandbox.h"

/* The calling thread's time as whole ticks: in all modes, and in user mode alone. */
#define CLOCK_ALL_TICKS (-4)
#define CLOCK_USER_TICKS (-3)

/* Far under any tick, so that the timer's overrun count measures CPU time without a system call. */
#define TIMER_STEP_NS 20000

static char timer_cookie;

bool clocks_start(struct clocks *clocks, int tid)
{
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID,
                             .sigev_signo = session.signal,
                             .sigev_value.sival_ptr = &timer_cookie,
                             ._sigev_un._tid = tid};
    struct itimerspec every_tick = {.it_interval.tv_nsec = TIMER_STEP_NS, .it_value.tv_nsec = 1000};
    *clocks = (struct clocks){.event_fd = -1};
    clocks->has_timer = SYS(timer_create, CLOCK_THREAD_CPUTIME_ID, &event, &clocks->timer) == 0;
    if (clocks->has_timer && SYS(timer_settime, clocks->timer, 0, &every_tick, NULL) != 0)
        clocks_stop(clocks);
    return clocks->has_timer;
}

void clocks_stop(struct clocks *clocks)
{
    void *page = EXCHANGE(clocks->event_page, NULL);
    clocks->has_tried_perf = true;
    if (page)
        SYS(munmap, page, sys_page_size);
    if (EXCHANGE(clocks->has_timer, false))
        SYS(timer_delete, clocks->timer);
}

/* Service managers' filters kill for perf_event_open. With no attributes, it opens nothing. */
static bool is_perf_safe(void)
{
    static bool is_known_safe;
    if (!LOAD(is_known_safe))
        STORE(is_known_safe,
              sandbox_survives(SYS_perf_event_open, (long[6]){0, 0, -1, -1, PERF_FLAG_FD_CLOEXEC}));
    return LOAD(is_known_safe);
}

static long open_event(int tid)
{
    if (!is_perf_safe())
        return -EPERM;
    /* Counting the kernel too would raise signals inside system calls, and cut them short. */
    struct perf_event_attr attributes = {.size = sizeof attributes,
                                         .type = PERF_TYPE_SOFTWARE,
                                         .config = PERF_COUNT_SW_TASK_CLOCK,
                                         .sample_period = session.event_period_ns,
                                         .exclude_kernel = 1,
                                         .exclude_hv = 1};
    return SYS(perf_event_open, &attributes, tid, -1, -1, PERF_FLAG_FD_CLOEXEC);
}

int clocks_probe_perf(void)
{
    long fd = open_event(0);
    if (fd >= 0)
        SYS(close, fd);
    return fd < 0 ? (int)-fd : 0;
}

struct request {
    struct clocks *clocks;
    int tid;
    long result; /* the event's page, or -errno */
};

static void attach_event(void *argument)
{
    struct request *request = argument;
    long fd = request->result = open_event(request->tid);
    if (fd < 0) {
        if (fd != -EMFILE && fd != -ENFILE && fd != -ENOMEM)
            STORE(session.may_use_perf, false);
        return;
    }
    struct f_owner_ex owner = {F_OWNER_TID, request->tid};
    request->clocks->event_fd = (int)fd;
    if ((request->result = SYS(fcntl, fd, F_SETOWN_EX, &owner)) == 0 &&
        (request->result = SYS(fcntl, fd, F_SETSIG, session.signal)) == 0 &&
        (request->result = SYS(fcntl, fd, F_SETFL, O_ASYNC)) == 0)
        request->result = SYS(mmap, NULL, sys_page_size, PROT_READ, MAP_SHARED, fd, 0);
    SYS(close, fd);
}

bool clocks_add_perf(struct clocks *clocks, int tid, void *spare_stack)
{
    struct request request = {clocks, tid, -EAGAIN};
    clocks->has_tried_perf = true;
    session_call_with_descriptors(&request, attach_event, spare_stack);
    if (request.result < 0) {
        STORE(session.arena.header->perf_errno, (int32_t)-request.result);
        return false;
    }
    clocks->event_page = (void *)request.result;
    clocks->user_ticks_ns = sys_clock_ns(CLOCK_USER_TICKS);
    return true;
}

HOT enum clock_signal clocks_identify(const struct clocks *clocks, const siginfo_t *info)
{
    if (info->si_code == POLL_IN && clocks && info->si_fd == clocks->event_fd)
        return CLOCK_SIGNAL_EVENT;
    if (info->si_code == SI_TIMER && info->si_value.sival_ptr == &timer_cookie)
        return CLOCK_SIGNAL_TICK;
    return CLOCK_SIGNAL_FOREIGN;
}

HOT uint64_t clocks_on_tick(struct clocks *clocks, const siginfo_t *info)
{
    clocks->all_ticks_ns += session.tick_ns;
    return ((uint64_t)info->si_overrun + 1) * TIMER_STEP_NS;
}

HOT bool clocks_tick_was_in_kernel(struct clocks *clocks)
{
    uint64_t before = clocks->user_ticks_ns;
    clocks->user_ticks_ns = sys_clock_ns(CLOCK_USER_TICKS);
    /* Stolen time is taken off a tick, so any growth at all means user mode. */
    return clocks->user_ticks_ns == before;
}

uint64_t clocks_take_unsignalled_ns(struct clocks *clocks)
{
    uint64_t estimate = clocks->all_ticks_ns;
    clocks->all_ticks_ns = sys_clock_ns(CLOCK_ALL_TICKS);
    return clocks->all_ticks_ns > estimate ? clocks->all_ticks_ns - estimate : 0;
}
