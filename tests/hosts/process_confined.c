/* Hosts that give up rights. An ordinary user does so in a user namespace, or is refused. */
#include <grp.h>
#include <sched.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include "process.h"

#define NOBODY 65534

static char **given;

static void *work(void *unused)
{
    second_half(0.25);
    return unused;
}

static void start_workers(void)
{
    pid_t child = fork();
    if (child == 0) {
        in_threads(2, work);
        exit(0);
    }
    work_in(fork(), 0.5);
    await(child, 0);
}

static void check_done_or_refused(int result)
{
    CHECK(result == 0 || errno == EPERM || errno == EINVAL || errno == ENOSPC || errno == EACCES);
}

static void become_root(void)
{
    if (getuid() != 0)
        check_done_or_refused(unshare(CLONE_NEWUSER));
}

static void in_jail(void)
{
    mkdir("jail", 0755);
    first_half(1);
    become_root();
    check_done_or_refused(chroot("jail"));
    CHECK(chdir("/") == 0);
    start_workers();
}

/* Whoever cannot change user loses the same right by closing the folder. */
static void drop_user(void)
{
    if (getuid() == 0)
        CHECK(setgroups(0, NULL) == 0 && setgid(NOBODY) == 0 && setuid(NOBODY) == 0);
    else
        chmod("profile", 0555);
    CHECK(setuid(0) < 0 && errno == EPERM);
}

static void as_nobody(void)
{
    pid_t child = fork();
    if (child == 0) {
        first_half(1);
        drop_user();
        start_workers();
        exit(0);
    }
    await(child, 0);
    chmod("profile", 0755);
}

static void exec_as_nobody(void)
{
    pid_t child = fork();
    if (child == 0) {
        drop_user();
        /* NOLINTNEXTLINE(cert-env33-c): under test */
        _exit(given[2] ? execv(given[2], given + 2) : system("/usr/bin/env -u PWD") != 0);
    }
    await(child, 0);
    chmod("profile", 0755);
}

/* Both children are process 1. */
static void in_namespaces(void)
{
    first_half(1);
    for (int i = 0; i < 2; i++) {
        pid_t child = fork();
        if (child == 0) {
            become_root();
            int result = unshare(CLONE_NEWPID);
            check_done_or_refused(result);
            child = fork();
            CHECK(child != 0 || result != 0 || getpid() == 1);
            work_in(child, 0.5);
            exit(0);
        }
        await(child, 0);
    }
}

static void lower_limit(void)
{
    static const char *const names[] = {[RLIMIT_NOFILE] = "nofile",
                                        [RLIMIT_AS] = "as",
                                        [RLIMIT_FSIZE] = "fsize",
                                        [RLIMIT_NPROC] = "nproc",
                                        [RLIMIT_SIGPENDING] = "sigpending"};
    int resource = 0;
    while (!names[resource] || strcmp(names[resource], given[2]) != 0)
        resource++;
    first_half(0.5);
    CHECK(setrlimit(resource, &(struct rlimit){0, 0}) == 0);
    first_half(0.5);
    CHECK(execl("/dev/null", "null", NULL) < 0 && fexecve(999, given, environ) < 0);
    char **volatile unmapped = (char **)8;
    CHECK(execve("/bin/true", unmapped, environ) < 0 && errno == EFAULT);
    second_half(1);
}

static void plain(void)
{
    first_half(1);
    second_half(1);
}

int main(int count, char **arguments)
{
    given = arguments;
    return BEHAVE(count > 1 ? arguments[1] : "", {"chroot", in_jail}, {"setuid", as_nobody},
                  {"setuid-exec", exec_as_nobody}, {"namespaces", in_namespaces},
                  {"limit", lower_limit}, {"plain", plain});
}
