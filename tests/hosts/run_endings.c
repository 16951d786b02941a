/* run_endings FORKS SIGNAL: works in itself and in each forked child; all then die by SIGNAL. */
#include <signal.h>
#include <sys/wait.h>

#include "host.h"

KEPT static void work_and_die(double ms, int signal)
{
    spin(ms);
    raise(signal);
    _exit(0);
}

int main(int argc, char **argv)
{
    CHECK(argc == 3);
    int signal = (int)strtol(argv[2], NULL, 10);
    for (long left = strtol(argv[1], NULL, 10); left > 0; left--) {
        if (fork() == 0)
            work_and_die(60, signal);
        CHECK(wait(NULL) > 0);
    }
    work_and_die(200, signal);
}
