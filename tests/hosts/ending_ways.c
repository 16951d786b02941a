/* ending_ways WAY [SIGNAL]: two threads work for 60 ms each, then the process ends that way. */
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <string.h>
#include <sys/syscall.h>

#include "host.h"

#define STATUS 7

static const char *way;
static pthread_barrier_t worked;

static bool is(const char *name)
{
    return strcmp(way, name) == 0;
}

static KEPT void first_work(void)
{
    spin(60);
}

static KEPT void second_work(void)
{
    spin(60);
}

static void leave(int signal)
{
    (void)signal;
    if (is("exit_in_handler"))
        exit(STATUS); // NOLINT(bugprone-signal-handler,cert-sig30-c): as real programs do
    _exit(STATUS);
}

static void *second(void *unused)
{
    second_work();
    pthread_barrier_wait(&worked);
    if (is("both_exit"))
        _exit(STATUS);
    if (is("exit_in_thread"))
        exit(STATUS);
    for (;;)
        pause();
    return unused;
}

static KEPT int overflow(volatile char *outer)
{
    volatile char frame[1024] = {1};
    return *outer ? overflow(frame) + frame[1] : 0;
}

int main(int count, char **arguments)
{
    CHECK(count > 1);
    way = arguments[1];
    pthread_t thread;
    CHECK(pthread_barrier_init(&worked, NULL, 2) == 0);
    CHECK(pthread_create(&thread, NULL, second, NULL) == 0);
    first_work();
    pthread_barrier_wait(&worked);

    if (is("_exit") || is("both_exit"))
        _exit(STATUS);
    if (is("quick_exit"))
        quick_exit(STATUS);
    if (is("exit_group"))
        syscall(SYS_exit_group, STATUS);
    if (is("exit_in_thread"))
        pthread_join(thread, NULL);
    if (is("exit_in_handler") || is("_exit_in_handler")) {
        CHECK(signal(SIGUSR1, leave) != SIG_ERR);
        CHECK(raise(SIGUSR1) == 0);
    }
    if (is("abort"))
        abort();
    if (is("trap"))
        __builtin_trap();
    if (is("overflow"))
        overflow(&(char){1});
    if (is("signal")) {
        int number = (int)strtol(arguments[2], NULL, 10);
        sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
        CHECK(kill(getpid(), number) == 0);
        sleep(10);
    }
    return 1;
}
