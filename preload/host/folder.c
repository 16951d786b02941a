#include "host/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/utsname.h>

#include "format.h"
#include "host/pool.h"
#include "sys/sys.h"
#include "sys/text.h"

#define MOST_COUNTERS 100000

static struct {
    char program[REC_NAME_SIZE];
    char *path;
} folder;

const char *folder_path(void)
{
    return folder.path ? folder.path : "";
}

static void add_stem(struct text *text, uint32_t counter)
{
    text_add(text, folder.program);
    text_add(text, ".");
    text_add_decimal(text, (uint64_t)SYS(getpid));
    if (counter) {
        text_add(text, ".");
        text_add_decimal(text, counter);
    }
}

static int settle_on(const char *pattern, int32_t rank)
{
    char *path = pool_add_string();
    struct utsname names = {0};
    SYS(uname, &names);
    if (!cluster_expand(path, PATH_MAX, pattern, names.nodename, rank, (int32_t)SYS(getpid)))
        return -ENAMETOOLONG;
    folder.path = pool_add_string();
    struct text text = text_in(folder.path, PATH_MAX);
    text_add_absolute(&text, path, strlen(path));
    return -text.error;
}

int folder_choose(const char *out, const char *program, const struct member *member)
{
    struct text text = text_in(folder.program, sizeof folder.program);
    text_add_printable(&text, program, sizeof folder.program - 1);
    if (out || member->folder[0])
        return settle_on(out ? out : member->folder, member->rank);
    folder.path = pool_add_string();
    long result = -EEXIST;
    for (uint32_t counter = 0; result == -EEXIST && counter < MOST_COUNTERS; counter++) {
        text = text_in(folder.path, PATH_MAX);
        text_add_absolute(&text, "stipple.", strlen("stipple."));
        add_stem(&text, counter);
        result = text.error ? -text.error : SYS(mkdirat, AT_FDCWD, folder.path, 0755);
    }
    return (int)result;
}

int folder_make(bool with_parents)
{
    long result = 0;
    size_t length = strlen(folder.path);
    for (size_t end = with_parents ? 1 : length; end <= length; end++) {
        char separator = folder.path[end];
        if (separator != '/' && separator != '\0')
            continue;
        folder.path[end] = '\0';
        long made = SYS(mkdirat, AT_FDCWD, folder.path, 0755);
        folder.path[end] = separator;
        if (made == 0 || made == -EEXIST)
            result = 0;
        else if (result == 0) /* the first refusal is the cause of the rest */
            result = made;
    }
    return (int)result;
}

int folder_name_file(char path[PATH_MAX], uint32_t counter, const char *suffix)
{
    struct text text = text_in(path, PATH_MAX);
    text_add(&text, folder.path);
    text_add(&text, "/");
    add_stem(&text, counter);
    text_add(&text, ".");
    text_add(&text, suffix);
    return -text.error;
}

int folder_create_file(char path[PATH_MAX], uint32_t *counter, const char *suffix)
{
    for (*counter = 0; *counter < MOST_COUNTERS; ++*counter) {
        long result = folder_name_file(path, *counter, suffix);
        if (result == 0) /* O_EXCL follows no symlink and overwrites nothing */
            result = SYS(openat, AT_FDCWD, path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
        if (result != -EEXIST)
            return (int)result;
    }
    return -EEXIST;
}
