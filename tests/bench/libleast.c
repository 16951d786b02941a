/* The least that any profiler with a mapped file must do: create it, map it and remove it. */
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

static char path[32];

__attribute__((constructor)) static void start(void)
{
    snprintf(path, sizeof path, "least.%d", getpid());
    int fd = open(path, O_RDWR | O_CREAT | O_EXCL, 0644);
    if (fd < 0 || ftruncate(fd, 4096) != 0)
        _exit(1);
    char *page = mmap(NULL, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    *page = 1;
    close(fd);
}

__attribute__((destructor)) static void stop(void)
{
    unlink(path);
}
