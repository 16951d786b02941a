#include "host/escapes.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "host/environment.h"
#include "host/settings.h"
#include "sample/sampler.h"
#include "sample/session.h"
#include "sys/cpu.h"
#include "sys/text.h"

/* The caller's stack may be small. Programs with longer paths are taken on trust. */
#define LONGEST_PATH 512
#define MOST_ESCAPES 64
#define MOST_INTERPRETERS 5
#define LONGEST_FIRST_LINE 256
#define NO_ESCAPE REC_ESCAPE_KINDS

struct inspection {
    char path[LONGEST_PATH];
    enum rec_escape_reason reason;
};

static void record_escape(const char *path, enum rec_escape_reason reason)
{
    struct arena *arena = &session.arena;
    arena_survive_truncation(arena);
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

static bool may_run(const struct text *path)
{
    struct stat status = {0};
    return path->error || (SYS(newfstatat, AT_FDCWD, path->data, &status, 0) == 0 &&
                           S_ISREG(status.st_mode) && (status.st_mode & 0111));
}

static bool find_on_path(const char *name, struct text *found)
{
    const char *folders = settings_lookup(environ, "PATH");
    for (const char *at = folders ? folders : "/bin:/usr/bin";; at++) {
        *found = text_in(found->data, found->size);
        for (; *at && *at != ':'; at++)
            text_add_bytes(found, at, 1);
        text_add(found, found->length ? "/" : "");
        text_add(found, name);
        if (may_run(found))
            return true;
        if (!*at)
            return false;
    }
}

static bool find(const struct program *program, struct text *found)
{
    if (program->is_on_path && path_base_name(program->path) == program->path)
        return find_on_path(program->path, found);
    bool is_under_fd = program->is_under_fd && program->path[0] != '/';
    if (is_under_fd) {
        if (SYS(fcntl, program->fd, F_GETFD) == -EBADF)
            return false;
        text_add(found, "/proc/self/fd/");
        text_add_decimal(found, (unsigned)program->fd);
        text_add(found, program->path[0] ? "/" : "");
    }
    text_add(found, program->path);
    return is_under_fd || may_run(found); /* there may be no /proc */
}

static bool changes_user(const char *path)
{
    long user = SYS(getuid), group = SYS(getgid);
    if (SYS(geteuid) != user || SYS(getegid) != group)
        return true;
    struct stat file = {0};
    struct statfs mount = {0};
    SYS(newfstatat, AT_FDCWD, path, &file, 0);
    bool asks = ((file.st_mode & S_ISUID) && file.st_uid != user) ||
                ((file.st_mode & S_ISGID) && file.st_gid != group) ||
                (user != 0 && SYS(getxattr, path, "security.capability", NULL, 0) > 0);
    return asks && SYS(prctl, PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0) != 1 &&
           SYS(statfs, path, &mount) == 0 && !(mount.f_flags & ST_NOSUID);
}

static bool is_named(const char *path, const char *prefix)
{
    const char *name = path_base_name(path);
    return strlen(name) >= strlen(prefix) && memcmp(name, prefix, strlen(prefix)) == 0;
}

static enum rec_escape_reason inspect_elf(long fd, const Elf64_Ehdr *file, const char *path)
{
    if (file->e_ident[EI_CLASS] != ELFCLASS64 || file->e_machine != CPU_MACHINE)
        return REC_ESCAPE_LOADER;
    Elf64_Phdr header = {0};
    for (unsigned i = 0; i < file->e_phnum && header.p_type != PT_INTERP; i++)
        if (SYS(pread64, fd, &header, sizeof header, file->e_phoff + i * sizeof header) <= 0)
            return NO_ESCAPE;
    /* The loader has no interpreter either, but run as a command it does preload. */
    if (header.p_type != PT_INTERP)
        return is_named(path, "ld-linux") || is_named(path, "ld.so") ? NO_ESCAPE
                                                                     : REC_ESCAPE_STATIC;
    char loader[LONGEST_FIRST_LINE] = {0};
    SYS(pread64, fd, loader, sizeof loader - 1, header.p_offset);
    return is_named(loader, "ld-musl") ? REC_ESCAPE_LOADER : NO_ESCAPE;
}

static void copy_interpreter(char path[LONGEST_PATH], const char *line)
{
    while (*line == ' ' || *line == '\t')
        line++;
    while ((unsigned char)*line > ' ')
        *path++ = *line++;
    *path = '\0';
}

/* Returns true for a script, having put its interpreter in its place. */
static bool inspect_file(struct inspection *it)
{
    union {
        Elf64_Ehdr elf;
        char line[LONGEST_FIRST_LINE + 1];
    } start = {.line = ""};
    long fd = SYS(openat, AT_FDCWD, it->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (fd < 0)
        return false;
    SYS(pread64, fd, &start, LONGEST_FIRST_LINE, 0);
    if (memcmp(start.line, ELFMAG, SELFMAG) == 0)
        it->reason = inspect_elf(fd, &start.elf, it->path);
    SYS(close, fd);
    bool is_script = memcmp(start.line, "#!", 2) == 0;
    if (is_script)
        copy_interpreter(it->path, start.line + 2);
    return is_script;
}

static void inspect_files(void *inspection)
{
    for (int depth = 0; depth <= MOST_INTERPRETERS && inspect_file(inspection); depth++) {
    }
}

/* Closing any descriptor of a file drops the process's locks on it. A fork inherits none, so the
 * usual child, which execs before its first sample, is spared the cost of a thread. */
static bool may_hold_locks(void)
{
    return !session.process->is_forked || LOAD(session.process->threads);
}

static void inspect_contents(struct inspection *it)
{
    uint64_t mask = sys_mask_signals(SIG_BLOCK, ALL_SIGNALS);
    if (!session_is_ours()) /* a vfork child has one thread, and descriptors of its own */
        inspect_files(it);
    else if (this_sampler && may_hold_locks())
        sys_call_with_own_descriptors(it, inspect_files, this_sampler);
    else if (this_sampler)
        session_call_with_descriptors(it, inspect_files, this_sampler);
    sys_mask_signals(SIG_SETMASK, mask);
}

/* After a chroot or a change of user, the library may be out of reach. */
static __attribute__((noinline)) bool is_library_hidden(struct preload_item item)
{
    char path[LONGEST_PATH];
    struct text text = text_in(path, sizeof path);
    text_add_bytes(&text, item.start, (size_t)(item.end - item.start));
    bool is_plain = !text.error && path_base_name(path) != path;
    for (const char *at = path; *at; at++)
        is_plain &= *at != '$'; /* the loader expands $LIB and the like */
    long result = is_plain ? SYS(faccessat, AT_FDCWD, path, R_OK) : 0;
    return result == -ENOENT || result == -EACCES;
}

bool escapes_is_foreseen(int error)
{
    return error == EACCES || error == EROFS || error == EFBIG;
}

static bool is_folder_closed(char *const *environment)
{
    const char *folder = settings_lookup(environment, "STIPPLE_OUT");
    return sys_limit(RLIMIT_FSIZE) < sys_page_size ||
           (folder && escapes_is_foreseen((int)-SYS(faccessat, AT_FDCWD, folder, W_OK | X_OK)));
}

static enum rec_escape_reason inspect(struct inspection *it, char *const *environment)
{
    struct preload_item library = environment_find_us(environment);
    if (!library.start)
        return REC_ESCAPE_ENVIRONMENT;
    inspect_contents(it);
    if (it->reason != NO_ESCAPE)
        return it->reason;
    if (changes_user(it->path))
        return REC_ESCAPE_SETUID;
    if (is_library_hidden(library))
        return REC_ESCAPE_LOADER;
    return is_folder_closed(environment) ? REC_ESCAPE_FOLDER : NO_ESCAPE;
}

enum prospect escapes_foresee(const struct program *program)
{
    if (!session.arena.header)
        return PROSPECT_RUNS;
    struct inspection it = {.reason = NO_ESCAPE};
    struct text found = text_in(it.path, sizeof it.path);
    if (!program->path || !find(program, &found))
        return PROSPECT_MISSING;
    enum rec_escape_reason reason = found.error ? NO_ESCAPE : inspect(&it, program->environment);
    if (reason != NO_ESCAPE)
        record_escape(it.path, reason);
    return reason == REC_ESCAPE_LOADER ? PROSPECT_REJECTS_US : PROSPECT_RUNS;
}
