/* The library's constructor. It runs before all others, libc's included, so it may use little of
 * libc, and it must leave no trace in errno. */
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>

#include "host/actions.h"
#include "host/environment.h"
#include "host/escapes.h"
#include "host/finish.h"
#include "host/folder.h"
#include "host/fork.h"
#include "host/message.h"
#include "host/next.h"
#include "host/pool.h"
#include "host/recording.h"
#include "host/threads.h"
#include "sample/session.h"
#include "store/modules.h"
#include "sys/text.h"

#define BUSY_NS (10 * NS_PER_MS)
#define DETUNING 37 /* one perf event in this many is spare */
#define FIRST_REAL_TIME_SIGNAL 32

int __cxa_at_quick_exit(void (*function)(void *), void *library);

/* By default SIGURG does nothing, so it cannot kill a host that takes our handler away. But Go
 * preempts with it, and one of its signals could merge with ours; Go ignores a stray SIGPROF. */
static int choose_signal(const struct image *program)
{
    return image_is_go(program) ? SIGPROF : SIGURG;
}

/* A round rate would keep in step with a loop of a round period, and see one part of it. On a busy
 * machine, so does one that nearly divides the tick: each time slice resets the clock's phase. */
static bool may_keep_step(unsigned hz)
{
    uint64_t rest_ns = session.tick_ns % session.period_ns;
    return hz % 10 == 0 || min_of(rest_ns, session.period_ns - rest_ns) < session.tick_ns / 100;
}

static void plan_session(const struct settings *settings, const struct image *program)
{
    struct timespec tick = {.tv_nsec = 4 * NS_PER_MS};
    SYS(clock_getres, CLOCK_MONOTONIC_COARSE, &tick);
    session.tick_ns = (uint64_t)tick.tv_nsec;
    session.period_ns = (NS_PER_S + settings->hz / 2) / settings->hz;
    session.event_period_ns =
        session.period_ns - (may_keep_step(settings->hz) ? session.period_ns / DETUNING : 0);
    session.busy_ns = settings->timer == REC_TIMER_PERF ? 0 : BUSY_NS;
    session.signal = settings->signal ? settings->signal : choose_signal(program);
    session.max_depth = settings->depth;
    session.ring_capacity =
        ring_capacity_for(sizeof(struct rec_sample) + settings->depth * sizeof(rec_frame));
    /* perf's real-time signals queue while blocked, and end in a fatal SIGIO. */
    session.may_use_perf = settings->timer != REC_TIMER_POSIX &&
                           session.period_ns < session.tick_ns &&
                           session.signal < FIRST_REAL_TIME_SIGNAL;
}

static const char *find_program(const char *as_started)
{
    char *path = pool_add_string();
    /* With no interpreter, /proc/self/exe is the loader, run as a command. */
    long length =
        getauxval(AT_BASE) ? SYS(readlinkat, AT_FDCWD, "/proc/self/exe", path, PATH_MAX - 1) : 0;
    if (length > 0) {
        path[length] = '\0';
    } else {
        struct text text = text_in(path, PATH_MAX);
        text_add_absolute(&text, as_started, strlen(as_started));
    }
    return path;
}

static void warn_if_perf_is_refused(void)
{
    int error = clocks_probe_perf();
    if (error)
        MESSAGE("STIPPLE_TIMER=perf: perf_event_open was refused (", message_for_errno(error),
                "); sampling with the POSIX timer, as auto and posix do");
}

static void finish_at_exit(int status, void *unused)
{
    (void)status, (void)unused;
    finish(REC_EXITED);
}

static void finish_at_quick_exit(void *unused)
{
    finish_at_exit(0, unused);
}

static bool read_settings(struct settings *settings, char **environment, struct lineage lineage)
{
    struct settings_error error;
    if (settings_read(settings, environment, &error))
        return true;
    if (!lineage.is_warned)
        MESSAGE(error.variable, "=", error.value, ": expected ", error.accepted,
                "; running unprofiled");
    return false;
}

static bool open_recording(const struct settings *settings, struct lineage lineage,
                           const struct member *member, const char *program, char **arguments)
{
    int result = folder_choose(settings->out, program, member);
    if (result == 0)
        result = recording_create(settings, lineage, member->rank, program, arguments);
    bool is_in_report = lineage.is_inherited && escapes_is_foreseen(-result);
    is_in_report |= !lineage.is_first && (result == -ENOSPC || result == -EDQUOT);
    if (result < 0 && !lineage.is_warned && !is_in_report)
        MESSAGE("STIPPLE_OUT=", settings->out ? settings->out : folder_path(), ": ",
                message_for_errno(-result),
                "; expected a folder that can be written; running unprofiled");
    return result == 0;
}

static bool start(char **arguments, char **environment)
{
    const void *vdso = (const void *)getauxval(AT_SYSINFO_EHDR);
    const char *as_started = (const char *)getauxval(AT_EXECFN);
    struct image program = {(const void *)getauxval(AT_PHDR), getauxval(AT_PHNUM),
                            _r_debug.r_map->l_addr};
    sys_init(getauxval(AT_PAGESZ), vdso);
    if (!as_started)
        as_started = "program";

    struct lineage lineage = environment_read_lineage(environment);
    struct settings settings;
    if (!read_settings(&settings, environment, lineage))
        return false;
    plan_session(&settings, &program);
    struct member member = cluster_member(environment);
    if (!open_recording(&settings, lineage, &member, path_base_name(as_started), arguments))
        return false;
    if (settings.timer == REC_TIMER_PERF && lineage.is_first && session.may_use_perf)
        warn_if_perf_is_refused();
    environment_plan_run(environment, lineage, folder_path());
    modules_init(&session.arena, program, find_program(as_started), vdso);

    /* Handlers that are registered first run last: after every library's destructor. */
    finish_init(&settings, lineage.is_first, member.rank);
    NEXT(on_exit)(finish_at_exit, NULL); /* a sanitizer in the program is not ready for it yet */
    __cxa_at_quick_exit(finish_at_quick_exit, NULL);
    STORE(session.is_sampling, true);
    if (actions_install()) {
        fork_init();
        threads_init(arguments);
    } else {
        session_count(REC_MISHAP_THREAD_UNSAMPLED);
    }
    return true;
}

static __attribute__((constructor)) void construct(int count, char **arguments, char **environment)
{
    (void)count;
    int host_errno = errno;
    next_find_early();
    /* valgrind emulates signals and clone. What it starts natively stays part of the run. */
    if (!environment_is_valgrinds(environment) && !start(arguments, environment))
        environment_plan_warned(environment);
    errno = host_errno;
}
