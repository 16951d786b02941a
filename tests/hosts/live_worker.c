/* Does what each line of stdin says, and then answers "done": WORD MILLISECONDS. */
#include <pthread.h>
#include <string.h>
#include <sys/wait.h>

#include "host.h"

static KEPT void early(double ms)
{
    spin(ms);
}

static KEPT void late(double ms)
{
    spin(ms);
}

static KEPT void branch(unsigned bits, unsigned depth)
{
    if (depth == 0) {
        churn(20000);
    } else if (bits & 1) {
        branch(bits >> 1, depth - 1);
        churn(1);
    } else {
        churn(2);
        branch(bits >> 1, depth - 1);
    }
}

/* Nearly every sample has a new stack. */
static KEPT void *varied(void *ms)
{
    double end = thread_cpu_ms() + *(double *)ms;
    for (unsigned bits = 1; thread_cpu_ms() < end;)
        for (int i = 0; i < 200; i++)
            branch((bits = bits * 1664525 + 1013904223) >> 16, 12);
    return NULL;
}

static void in_threads(double ms)
{
    pthread_t threads[2];
    for (int i = 0; i < 2; i++)
        CHECK(pthread_create(&threads[i], NULL, varied, &ms) == 0);
    for (int i = 0; i < 2; i++)
        CHECK(pthread_join(threads[i], NULL) == 0);
}

/* The child runs `program`, if there is one. */
static void in_child(const char *program, const char *ms)
{
    pid_t child = fork();
    if (child == 0) {
        if (program)
            execl(program, program, ms, NULL);
        late(strtod(ms, NULL));
        exit(0);
    }
    int status;
    CHECK(waitpid(child, &status, 0) == child && status == 0);
}

int main(int argc, char **argv)
{
    if (argc > 1) {
        late(strtod(argv[1], NULL));
        return 0;
    }
    char word[16], amount[16];
    while (puts("done") >= 0 && fflush(stdout) == 0 && scanf("%15s %15s", word, amount) == 2) {
        double ms = strtod(amount, NULL);
        if (strcmp(word, "early") == 0)
            early(ms);
        else if (strcmp(word, "late") == 0)
            late(ms);
        else if (strcmp(word, "varied") == 0)
            varied(&ms);
        else if (strcmp(word, "threads") == 0)
            in_threads(ms);
        else if (strcmp(word, "exec") == 0)
            execl(argv[0], argv[0], NULL);
        else
            in_child(strcmp(word, "spawn") == 0 ? argv[0] : NULL, amount);
    }
    return 0;
}
