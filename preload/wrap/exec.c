/* Every way to start another program. libc's own variants call each other unseen. */
#include "host/exec.h"

#include <alloca.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdarg.h>
#include <unistd.h>

#include "host/masks.h"
#include "host/next.h"

EXPORT int execve(const char *path, char *const arguments[], char *const environment[])
{
    struct exec_attempt attempt = exec_begin(path, EXEC_AS_GIVEN, environment);
    NEXT(execve)(path, arguments, environment);
    return exec_failed(attempt);
}

EXPORT int execvpe(const char *name, char *const arguments[], char *const environment[])
{
    struct exec_attempt attempt = exec_begin(name, EXEC_ON_PATH, environment);
    NEXT(execvpe)(name, arguments, environment);
    return exec_failed(attempt);
}

EXPORT int fexecve(int fd, char *const arguments[], char *const environment[])
{
    struct exec_attempt attempt = exec_begin(NULL, EXEC_AS_GIVEN, environment);
    NEXT(fexecve)(fd, arguments, environment);
    return exec_failed(attempt);
}

EXPORT int execveat(int folder, const char *path, char *const arguments[],
                    char *const environment[], int flags)
{
    struct exec_attempt attempt =
        exec_begin(folder == AT_FDCWD ? path : NULL, EXEC_AS_GIVEN, environment);
    NEXT(execveat)(folder, path, arguments, environment, flags);
    return exec_failed(attempt);
}

EXPORT int execv(const char *path, char *const arguments[])
{
    return execve(path, arguments, environ);
}

EXPORT int execvp(const char *name, char *const arguments[])
{
    return execvpe(name, arguments, environ);
}

enum list_end {
    ENDS_WITH_NULL,
    ENDS_WITH_ENVIRONMENT
};

static int exec_list(__typeof__(execve) *exec, const char *program, const char *first, va_list rest,
                     enum list_end end)
{
    size_t count = 0;
    va_list counted;
    va_copy(counted, rest);
    for (const char *argument = first; argument; argument = va_arg(counted, const char *))
        count++;
    va_end(counted);
    char **arguments = alloca((count + 1) * sizeof *arguments);
    arguments[0] = (char *)first;
    for (size_t i = 1; i <= count; i++)
        arguments[i] = va_arg(rest, char *);
    return exec(program, arguments, end == ENDS_WITH_ENVIRONMENT ? va_arg(rest, char **) : environ);
}

#define LIST_EXEC(name, exec, end)                               \
    EXPORT int name(const char *program, const char *first, ...) \
    {                                                            \
        va_list rest;                                            \
        va_start(rest, first);                                   \
        int result = exec_list(exec, program, first, rest, end); \
        va_end(rest);                                            \
        return result;                                           \
    }

LIST_EXEC(execl, execve, ENDS_WITH_NULL)
LIST_EXEC(execle, execve, ENDS_WITH_ENVIRONMENT)
LIST_EXEC(execlp, execvpe, ENDS_WITH_NULL)

#define SPAWN(name, lookup)                                                                       \
    EXPORT int name(pid_t *child, const char *program, const posix_spawn_file_actions_t *actions, \
                    const posix_spawnattr_t *attributes, char *const arguments[],                 \
                    char *const environment[])                                                    \
    {                                                                                             \
        exec_inspect(program, lookup, environment);                                               \
        bool has_blocked = masks_bequeath();                                                      \
        int error = NEXT(name)(child, program, actions, attributes, arguments, environment);      \
        if (has_blocked)                                                                          \
            masks_admit_signal(this_thread());                                                    \
        return error;                                                                             \
    }

SPAWN(posix_spawn, EXEC_AS_GIVEN)
SPAWN(posix_spawnp, EXEC_ON_PATH)
