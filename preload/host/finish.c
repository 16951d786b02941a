#include "host/finish.h"

#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#include "host/folder.h"
#include "host/histograms.h"
#include "host/message.h"
#include "host/recording.h"
#include "sample/drain.h"
#include "sample/sampler.h"
#include "sample/session.h"

/* With less CPU time than this, an unsampled process leaves no file; its parent accounts for it. */
#define NEGLIGIBLE_NS NS_PER_MS

static struct {
    uint64_t granularity;
    bool is_first;
    bool has_own_folder;
} options;

/* The caller's own stack may be a nearly full one. */
static __attribute__((aligned(16))) char stack[32 << 10];

void finish_init(const struct settings *settings, bool is_first)
{
    options.granularity = settings->granularity;
    options.is_first = is_first;
    options.has_own_folder = !settings->out;
}

static bool has_nothing_to_tell(void)
{
    const struct rec_header *header = session.arena.header;
    const struct rec_process *process = session.process;
    const struct rec_usage *now = &process->usage, *then = &process->at_start;
    uint64_t mishaps = 0;
    for (unsigned kind = 0; kind < REC_MISHAP_KINDS; kind++)
        mishaps += header->mishaps[kind];
    return !options.has_own_folder && !process->is_forked &&
           header->processes == session.process_offset && !process->threads && !header->escapes &&
           !header->full && !mishaps && now->children == then->children &&
           now->user + now->system < then->user + then->system + NEGLIGIBLE_NS;
}

static void write_files(void *is_last_writer)
{
    drain_process();
    if (histograms_write(options.granularity))
        STORE(session.process->histograms_written, true);
    if (*(bool *)is_last_writer)
        recording_trim();
}

static void say_where(void)
{
    struct termios terminal;
    if (SYS(ioctl, STDERR_FILENO, TCGETS, &terminal) == 0)
        MESSAGE("the profile is in ", folder_path(), "; see it with `stipple report`");
}

bool finish(enum rec_state state)
{
    if (!session_is_ours() || !EXCHANGE(session.is_sampling, false))
        return false;
    uint64_t mask = sys_mask_signals(SIG_BLOCK, ALL_SIGNALS);
    if (this_sampler)
        track_update_name(&this_sampler->track);
    session_update_usage();
    STORE(session.process->state, (uint8_t)state);

    bool is_last_writer = FETCH_SUB(session.arena.header->writers, 1) == 1;
    if (is_last_writer && state == REC_EXITED && has_nothing_to_tell())
        recording_remove();
    else
        session_call_with_descriptors(&is_last_writer, write_files, stack + sizeof stack);
    if (state == REC_EXITED && options.is_first && !session.process->is_forked)
        say_where();
    sys_mask_signals(SIG_SETMASK, mask);
    return true;
}

static void restore_files(void *unused)
{
    (void)unused;
    if (EXCHANGE(session.process->histograms_written, false))
        histograms_remove();
    recording_undo_trim();
}

void finish_undo(void)
{
    uint64_t mask = sys_mask_signals(SIG_BLOCK, ALL_SIGNALS);
    FETCH_ADD(session.arena.header->writers, 1);
    session_call_with_descriptors(NULL, restore_files, stack + sizeof stack);
    STORE(session.process->state, (uint8_t)REC_RUNNING);
    STORE(session.is_sampling, true);
    sys_mask_signals(SIG_SETMASK, mask);
}
