/* Runs "$STIPPLE run" on itself as a shell would, on a terminal of its own, and signals it in the
 * way that its argument names. The command must see each signal once. */
#include <pty.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>

#include "host.h"

#define READY_FD 9

/* Real-time signals queue, so a second delivery cannot merge with the first. */
#define COUNTED SIGRTMIN
#define LAST (SIGRTMIN + 1)

/* Exits with 40 plus the number of signals before the last one. */
static int be_command(void)
{
    sigset_t awaited;
    sigemptyset(&awaited);
    sigaddset(&awaited, SIGINT);
    sigaddset(&awaited, COUNTED);
    sigaddset(&awaited, LAST);
    sigprocmask(SIG_BLOCK, &awaited, NULL);
    spin(50);
    for (int count = 0;; count++) {
        CHECK(write(READY_FD, "", 1) == 1);
        int signal;
        while ((signal = sigwaitinfo(&awaited, NULL)) < 0) {
        }
        if (signal == LAST)
            return 40 + count;
    }
}

static pid_t start_job(const char *self, int terminal, int ready)
{
    const char *stipple = getenv("STIPPLE");
    CHECK(stipple);
    pid_t job = fork();
    if (job == 0) {
        signal(SIGTTOU, SIG_IGN);
        CHECK(setpgid(0, 0) == 0 && tcsetpgrp(terminal, getpid()) == 0);
        signal(SIGTSTP, SIG_DFL);
        dup2(ready, READY_FD);
        execl(stipple, "stipple", "run", "-o", "profile", self, "command", NULL);
        _exit(1);
    }
    return job;
}

static void await_byte(int fd)
{
    char byte;
    CHECK(read(fd, &byte, 1) == 1);
}

static void await_stop(pid_t job)
{
    int status;
    CHECK(waitpid(job, &status, WUNTRACED) == job && WIFSTOPPED(status));
    CHECK(WSTOPSIG(status) == SIGTSTP);
}

static void disturb(const char *how, pid_t job, int keyboard)
{
    if (strcmp(how, "ctrl-c") == 0) {
        CHECK(write(keyboard, "\3", 1) == 1);
    } else if (strcmp(how, "ctrl-z") == 0) {
        CHECK(write(keyboard, "\32", 1) == 1);
        await_stop(job);
        CHECK(kill(-job, SIGCONT) == 0 && kill(job, COUNTED) == 0);
    } else if (strcmp(how, "stop-alone") == 0) {
        CHECK(kill(job, SIGTSTP) == 0);
        await_stop(job);
        CHECK(kill(job, SIGCONT) == 0 && kill(job, COUNTED) == 0);
    } else if (strcmp(how, "stop-group") == 0) {
        CHECK(kill(-job, SIGSTOP) == 0 && waitpid(job, NULL, WUNTRACED) == job);
        CHECK(kill(job, SIGCONT) == 0 && kill(job, COUNTED) == 0);
    } else {
        CHECK(kill(strcmp(how, "group") == 0 ? -job : job, COUNTED) == 0);
    }
}

static int be_shell(const char *self, const char *how)
{
    int keyboard, terminal, ready[2], status;
    CHECK(setsid() > 0 && openpty(&keyboard, &terminal, NULL, NULL, NULL) == 0);
    CHECK(ioctl(terminal, TIOCSCTTY, 0) == 0 && pipe(ready) == 0);
    pid_t job = start_job(self, terminal, ready[1]);
    close(ready[1]);
    await_byte(ready[0]);
    for (int round = 0; round < 20; round++) {
        disturb(how, job, keyboard);
        await_byte(ready[0]);
    }
    CHECK(kill(job, LAST) == 0 && waitpid(job, &status, 0) == job);
    CHECK(WIFEXITED(status) && WEXITSTATUS(status) == 60);
    signal(SIGHUP, SIG_IGN);
    return 0;
}

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    alarm(60);
    return strcmp(argv[1], "command") == 0 ? be_command() : be_shell(argv[0], argv[1]);
}
