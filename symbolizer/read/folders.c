#include "read/folders.h"

#include <string.h>
#include <sys/stat.h>

#include "model/error.h"

static int compare_paths(gconstpointer left, gconstpointer right)
{
    return strverscmp(*(char *const *)left, *(char *const *)right);
}

/* Returns the paths of the entries that end in `suffix`, in order, or NULL on an error. */
static GPtrArray *entries_of(const char *folder, const char *suffix, GError **error)
{
    g_autoptr(GError) cause = NULL;
    g_autoptr(GDir) directory = g_dir_open(folder, 0, &cause);
    if (!directory) {
        (void)FAIL(error, "%s", cause->message);
        return NULL;
    }
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);
    for (const char *name; (name = g_dir_read_name(directory));)
        if (g_str_has_suffix(name, suffix))
            g_ptr_array_add(paths, g_build_filename(folder, name, NULL));
    g_ptr_array_sort(paths, compare_paths);
    return paths;
}

static bool list(const char *folder, bool follows_links, GPtrArray *files, GError **error)
{
    g_autoptr(GPtrArray) paths = entries_of(folder, "", error);
    for (guint i = 0; paths && i < paths->len; i++) {
        const char *path = paths->pdata[i];
        if (g_file_test(path, G_FILE_TEST_IS_REGULAR))
            g_ptr_array_add(files, g_strdup(path));
        else if (g_file_test(path, G_FILE_TEST_IS_DIR) && !g_str_has_suffix(path, "/lost+found") &&
                 (follows_links || !g_file_test(path, G_FILE_TEST_IS_SYMLINK)) &&
                 !list(path, false, files, error))
            return false;
    }
    return paths != NULL;
}

bool folders_list(const char *folder, GPtrArray *files, GError **error)
{
    return list(folder, true, files, error);
}

void folders_list_recordings(const char *folder, GPtrArray *files)
{
    g_autoptr(GPtrArray) paths = entries_of(folder, RECORDING_SUFFIX, NULL);
    for (guint i = 0; paths && i < paths->len; i++)
        if (g_file_test(paths->pdata[i], G_FILE_TEST_IS_REGULAR))
            g_ptr_array_add(files, g_strdup(paths->pdata[i]));
}

static bool is_later(struct timespec a, struct timespec b)
{
    return a.tv_sec != b.tv_sec ? a.tv_sec > b.tv_sec : a.tv_nsec >= b.tv_nsec;
}

char *folders_find_newest(void)
{
    g_autoptr(GPtrArray) entries = entries_of(".", "", NULL);
    g_autoptr(GPtrArray) recordings = g_ptr_array_new_with_free_func(g_free);
    folders_list_recordings(".", recordings);
    for (guint i = 0; entries && i < entries->len; i++)
        folders_list_recordings((const char *)entries->pdata[i] + strlen("./"), recordings);

    const char *newest = NULL;
    struct timespec time = {0};
    for (guint i = 0; i < recordings->len; i++) {
        struct stat status;
        if (stat(recordings->pdata[i], &status) == 0 &&
            (!newest || is_later(status.st_mtim, time))) {
            newest = recordings->pdata[i];
            time = status.st_mtim;
        }
    }
    return newest ? g_path_get_dirname(newest) : NULL;
}
