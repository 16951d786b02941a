/* Pauses and labels through stipple.h. */
/* Build with: -Ipreload */
#include <pthread.h>
#include <stipple.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "host.h"

#define SPELL_MS 100

static KEPT void wanted(void)
{
    spin(SPELL_MS);
}

static KEPT void unwanted(void)
{
    spin(SPELL_MS);
}

static void *run_script(void *script);

static void run_in_thread(const char *script)
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, run_script, (void *)script) == 0);
    CHECK(pthread_join(thread, NULL) == 0);
}

static void run_in_child(const char *script)
{
    int status;
    pid_t child = fork();
    if (child == 0) {
        run_script((void *)script);
        exit(0);
    }
    CHECK(waitpid(child, &status, 0) == child && status == 0);
}

/* p pauses, r resumes, w is wanted work and u unwanted. A digit is a label, and - none.
 * t and f run what follows, up to a full stop, in a thread or a forked child. */
static void *run_script(void *script)
{
    for (const char *step = script; *step && *step != '.'; step++) {
        if (*step == 'p')
            stipple_pause();
        else if (*step == 'r')
            stipple_resume();
        else if (*step == 'w' || *step == 'u')
            (*step == 'w' ? wanted : unwanted)();
        else if (*step == 't' || *step == 'f')
            (*step == 't' ? run_in_thread : run_in_child)(step + 1);
        else
            stipple_label(*step == '-' ? NULL : (char[]){*step, 0});
        if (*step == 't' || *step == 'f')
            step = strchr(step, '.');
    }
    return NULL;
}

/* Each label ends at a page that faults, is written over the one before, and is gone by the time
 * of its samples. */
static void use_fleeting_labels(char **labels)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    char *memory = mmap(NULL, 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    for (; *labels; labels++) {
        size_t size = strlen(*labels) + 1;
        CHECK(mprotect(memory, page, PROT_READ | PROT_WRITE) == 0);
        stipple_label(memcpy(memory + page - size, *labels, size));
        CHECK(mprotect(memory, page, PROT_NONE) == 0);
        wanted();
    }
}

/* Most samples interrupt a call. */
static void flicker(void)
{
    char first[100] = {0}, second[50] = {0};
    memset(first, 'a', sizeof first - 1);
    memset(second, 'b', sizeof second - 1);
    for (double start = thread_cpu_ms(); thread_cpu_ms() < start + 400;)
        for (int i = 0; i < 100000; i++)
            stipple_label(i % 3 ? first : second);
}

/* Goes on until the recording has long stopped growing. */
static void use_ever_new_labels(void)
{
    size_t size = 0;
    for (int i = 0, last_growth = 0; i < last_growth + 300; i++) {
        char label[STIPPLE_LABEL_MAX];
        snprintf(label, sizeof label, "request %0100d", i);
        stipple_label(label);
        spin(1);
        if (stipple_snapshot_size() > size)
            last_growth = i;
        size = stipple_snapshot_size();
    }
}

int main(int count, char **arguments)
{
    CHECK(count > 1);
    if (strcmp(arguments[1], "fleeting") == 0)
        use_fleeting_labels(arguments + 2);
    else if (strcmp(arguments[1], "flicker") == 0)
        flicker();
    else if (strcmp(arguments[1], "many") == 0)
        use_ever_new_labels();
    else
        run_script(arguments[1]);
    return 0;
}
