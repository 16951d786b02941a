/* A whole life in brief: signals, a thread, a fork, a failed exec and a good one. It checks all
 * along that nothing of the library's shows, and exits with 7. */
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <sys/wait.h>

#include "host.h"

static volatile sig_atomic_t signals;
static int free_descriptor;

static int lowest_free_descriptor(void)
{
    int fd = open("/dev/null", O_RDONLY);
    CHECK(fd >= 0 && close(fd) == 0);
    return fd;
}

static void count_signal(int signal)
{
    (void)signal;
    signals++;
}

static KEPT void *work(void *unused)
{
    errno = EDOM;
    spin(5);
    CHECK(errno == EDOM);
    int before = signals;
    CHECK(raise(SIGUSR1) == 0 && signals == before + 1);
    sigset_t mask;
    CHECK(pthread_sigmask(SIG_BLOCK, NULL, &mask) == 0);
    CHECK(sigismember(&mask, SIGUSR2) && !sigismember(&mask, SIGTERM));
    CHECK(lowest_free_descriptor() == free_descriptor);
    return unused;
}

int main(int count, char **arguments)
{
    CHECK(errno == 0);
    if (count > 1) {
        CHECK(lowest_free_descriptor() == strtol(arguments[1], NULL, 10));
        return 7;
    }
    free_descriptor = lowest_free_descriptor();
    sigset_t mask;
    sigemptyset(&mask);
    sigaddset(&mask, SIGUSR2);
    CHECK(sigprocmask(SIG_SETMASK, &mask, NULL) == 0 && signal(SIGUSR1, count_signal) != SIG_ERR);

    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, work, NULL) == 0 && pthread_join(thread, NULL) == 0);
    pid_t child = fork();
    if (child == 0) {
        work(NULL);
        _exit(0);
    }
    int status;
    CHECK(waitpid(child, &status, 0) == child && status == 0);
    CHECK(execl("/dev/null", "none", NULL) == -1 && errno == EACCES);
    work(NULL);
    char descriptor[16];
    CHECK(snprintf(descriptor, sizeof descriptor, "%d", free_descriptor) > 0);
    execl(arguments[0], arguments[0], descriptor, NULL);
    return 1;
}
