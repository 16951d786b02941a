#include "host/exec.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "host/actions.h"
#include "host/environment.h"
#include "host/finish.h"
#include "host/masks.h"
#include "host/settings.h"
#include "sample/session.h"
#include "sys/text.h"

#define LONGEST_INSPECTED_PATH 512
#define MOST_ESCAPES 64

static void record_escape(const char *path, enum rec_escape_reason reason)
{
    struct arena *arena = &session.arena;
    size_t length = strlen(path);
    struct rec_escape *escape = ARENA_AT(arena, struct rec_escape, LOAD(arena->header->escapes));
    for (unsigned seen = 0; escape; escape = ARENA_AT(arena, struct rec_escape, escape->next)) {
        const struct rec_bytes *known = arena_at(arena, escape->path, sizeof *known + length + 1);
        if (known && escape->reason == reason && memcmp(known->data, path, length + 1) == 0) {
            FETCH_ADD(escape->count, 1);
            return;
        }
        if (++seen == MOST_ESCAPES)
            return;
    }
    rec_offset offset, stored_path = arena_add_bytes(arena, path, length);
    escape = stored_path ? arena_allocate(arena, sizeof *escape, ARENA_ESSENTIAL, &offset) : NULL;
    if (escape) {
        *escape = (struct rec_escape){.path = stored_path, .reason = reason, .count = 1};
        arena_publish(&arena->header->escapes, &escape->next, offset);
    }
}

static bool is_runnable(const char *path, struct stat *status)
{
    return SYS(newfstatat, AT_FDCWD, path, status, 0) == 0 && S_ISREG(status->st_mode) &&
           (status->st_mode & (S_IXUSR | S_IXGRP | S_IXOTH));
}

static bool find_on_path(const char *name, char found[LONGEST_INSPECTED_PATH], struct stat *status)
{
    const char *folders = settings_lookup(environ, "PATH");
    for (const char *at = folders ? folders : "/bin:/usr/bin";; at++) {
        struct text text = text_in(found, LONGEST_INSPECTED_PATH);
        for (; *at && *at != ':'; at++)
            text_add_bytes(&text, at, 1);
        text_add(&text, text.length ? "/" : "");
        text_add(&text, name);
        if (!text.error && is_runnable(found, status))
            return true;
        if (!*at)
            return false;
    }
}

static bool changes_user(const struct stat *status)
{
    return ((status->st_mode & S_ISUID) && status->st_uid != SYS(getuid)) ||
           ((status->st_mode & S_ISGID) && status->st_gid != SYS(getgid));
}

static bool lacks_interpreter(long fd)
{
    Elf64_Ehdr file = {0};
    if (SYS(pread64, fd, &file, sizeof file, 0) != sizeof file ||
        memcmp(file.e_ident, ELFMAG, SELFMAG) != 0 || file.e_ident[EI_CLASS] != ELFCLASS64)
        return false;
    /* PT_INTERP comes before every PT_LOAD. */
    Elf64_Phdr header = {0};
    for (unsigned i = 0; i < file.e_phnum && header.p_type != PT_LOAD; i++)
        if (SYS(pread64, fd, &header, sizeof header, file.e_phoff + i * sizeof header) !=
                sizeof header ||
            header.p_type == PT_INTERP)
            return false;
    return true;
}

static void record_if_static(void *path)
{
    long fd = SYS(openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return;
    if (lacks_interpreter(fd))
        record_escape(path, REC_ESCAPE_STATIC);
    SYS(close, fd);
}

static void inspect_contents(const char *path)
{
    uint64_t mask = sys_mask_signals(SIG_BLOCK, ALL_SIGNALS);
    if (!session_is_ours()) /* a vfork child has one thread, and descriptors of its own */
        record_if_static((void *)path);
    else if (this_sampler)
        session_call_with_descriptors((void *)path, record_if_static, this_sampler);
    sys_mask_signals(SIG_SETMASK, mask);
}

bool exec_inspect(const char *program, enum exec_lookup lookup, char *const *environment)
{
    if (!LOAD(session.is_sampling) || !program)
        return true;
    char found[LONGEST_INSPECTED_PATH];
    struct stat status = {0};
    bool searches = lookup == EXEC_ON_PATH && path_base_name(program) == program;
    if (searches ? !find_on_path(program, found, &status) : !is_runnable(program, &status))
        return false;
    const char *path = searches ? found : program;
    if (!environment_preloads_us(environment))
        record_escape(path, REC_ESCAPE_ENVIRONMENT);
    else if (changes_user(&status))
        record_escape(path, REC_ESCAPE_SETUID);
    else
        inspect_contents(path);
    return true;
}

struct exec_attempt exec_begin(const char *program, enum exec_lookup lookup,
                               char *const *environment)
{
    struct exec_attempt attempt = {0};
    if (exec_inspect(program, lookup, environment))
        attempt.has_finished = finish(REC_EXECED);
    attempt.has_blocked = masks_bequeath();
    /* While it is blocked, a signal of ours would stay pending, and reach the new program. */
    if (attempt.has_blocked && session_is_ours() && !this_thread()->is_parked) {
        sampler_suspend(this_sampler);
        sys_discard_signal(SIGNAL_BIT(session.signal));
        attempt.has_suspended = true;
    }
    attempt.has_ignored = actions_bequeath();
    return attempt;
}

int exec_failed(struct exec_attempt attempt)
{
    int error = errno;
    if (attempt.has_ignored)
        actions_reinstall();
    if (attempt.has_finished)
        finish_undo();
    if (attempt.has_suspended)
        sampler_resume(this_sampler);
    if (attempt.has_blocked)
        masks_admit_signal(this_thread());
    errno = error;
    return -1;
}
