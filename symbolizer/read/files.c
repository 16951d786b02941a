#include "read/files.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stddef.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "model/error.h"
#include "read/capture.h"
#include "read/histogram.h"
#include "read/packs.h"
#include "read/periods.h"
#include "read/recording.h"
#include "read/sheet.h"
#include "read/waits.h"

#define HEAD_SIZE SHEET_HEAD_SIZE

/* The first kind to recognize a file's head reads it. */
static const struct kind {
    int flag;
    bool (*recognize)(const char *head, size_t size);
    bool (*read)(struct reading *reading, const struct input_file *input, GError **error);
} kinds[] = {
    {KIND_RECORDING, recording_recognize, recording_read},
    {KIND_PACK, packs_recognize, packs_read},
    {KIND_NAMES, packs_recognize_names, packs_read_names},
    {KIND_CAPTURE, capture_recognize, capture_read},
    {KIND_WAITS, waits_recognize, waits_read},
    {KIND_HISTOGRAM, sheet_recognize, histogram_read},
};

struct file {
    struct input_file input;
    const struct kind *kind; /* or NULL */
    struct stat status;
    char head[HEAD_SIZE];
};

static void close_pipe(gpointer fd)
{
    if (GPOINTER_TO_INT(fd) >= 0)
        close(GPOINTER_TO_INT(fd));
}

void files_begin(struct files *files, const struct read_options *options)
{
    *files = (struct files){
        .seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .pipes = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, close_pipe),
        .latest = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, g_free),
        .folders = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
    };
    reading_begin(&files->reading, options);
}

struct profile *files_end(struct files *files)
{
    g_hash_table_unref(files->seen);
    g_hash_table_unref(files->pipes);
    g_hash_table_unref(files->folders);
    g_hash_table_unref(files->latest);
    return reading_end(&files->reading);
}

static const struct kind *kind_of(const char *head, size_t size)
{
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        if (kinds[i].recognize(head, size))
            return &kinds[i];
    return NULL;
}

static bool is_foreign(int fd)
{
    char head[HEAD_SIZE];
    return pread(fd, head, sizeof head, 0) == sizeof head && !kind_of(head, sizeof head);
}

/* Copies what a pipe brings to a file in memory. Returns its descriptor, or an errno negated. */
static int absorb_pipe(int fd)
{
    int copy = memfd_create("profile", MFD_CLOEXEC);
    char buffer[1 << 16];
    ssize_t count = -1;
    for (uint64_t size = 0; copy >= 0 && (count = read(fd, buffer, sizeof buffer)) > 0;) {
        errno = EFBIG;
        if ((size += (uint64_t)count) > REC_MAX_SIZE || write(copy, buffer, (size_t)count) != count)
            break;
        if (size - (uint64_t)count < HEAD_SIZE && is_foreign(copy))
            return copy; /* the rest, which may never end, cannot make it a profile */
    }
    int result = count == 0 ? copy : -errno;
    if (count != 0 && copy >= 0)
        close(copy);
    return result;
}

/* As open does. A pipe can be read only once, so its copy stands in for it. */
static int open_path(struct files *files, const char *path)
{
    gpointer copy;
    if (!g_hash_table_lookup_extended(files->pipes, path, NULL, &copy)) {
        int fd = open(path, O_RDONLY | O_NOCTTY | O_CLOEXEC);
        struct stat status;
        if (fd < 0 || fstat(fd, &status) != 0 || !S_ISFIFO(status.st_mode))
            return fd;
        copy = GINT_TO_POINTER(absorb_pipe(fd));
        close(fd);
        g_hash_table_insert(files->pipes, g_strdup(path), copy);
    }
    if (GPOINTER_TO_INT(copy) >= 0)
        return fcntl(GPOINTER_TO_INT(copy), F_DUPFD_CLOEXEC, 0);
    errno = -GPOINTER_TO_INT(copy);
    return -1;
}

static bool open_file(struct files *files, const char *path, struct file *file, GError **error)
{
    struct input_file *input = &file->input;
    *file = (struct file){.input = {.path = path, .fd = open_path(files, path)}};
    if (input->fd < 0 || fstat(input->fd, &file->status) != 0)
        return FAIL(error, "cannot open %s: %s", path, g_strerror(errno));
    g_snprintf(input->identity, sizeof input->identity, "%ju:%ju", (uintmax_t)file->status.st_dev,
               (uintmax_t)file->status.st_ino);
    input->size = S_ISREG(file->status.st_mode) ? (uint64_t)file->status.st_size : 0;
    gssize size = input_file_read(input, file->head, MIN(input->size, sizeof file->head), 0, error);
    if (size >= 0)
        file->kind = kind_of(file->head, (size_t)size);
    return size >= 0;
}

static void close_file(struct file *file)
{
    if (file->input.fd >= 0)
        close(file->input.fd);
}

/* A recording is known by when and where it began, also in a copy; a histogram only by its file. */
static uint64_t source_of(const struct file *file)
{
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    if (file->kind->flag == KIND_RECORDING) {
        g_checksum_update(checksum, (const guchar *)file->head,
                          offsetof(struct rec_header, command));
    } else if (file->kind->flag == KIND_WAITS) {
        g_checksum_update(checksum, (const guchar *)file->head, sizeof(struct waits_header));
    } else {
        g_checksum_update(checksum, (const guchar *)file->input.identity, -1);
        g_checksum_update(checksum, (const guchar *)&file->status.st_mtim, sizeof(struct timespec));
        g_checksum_update(checksum, (const guchar *)file->head, sizeof file->head);
    }
    uint64_t digest[4];
    g_checksum_get_digest(checksum, (guint8 *)digest, &(gsize){sizeof digest});
    return GUINT64_FROM_LE(digest[0]);
}

/* When a program's snapshot of its recording was taken; UINT64_MAX for the recording itself. */
static uint64_t reach_of(const struct file *file)
{
    struct rec_header header;
    G_STATIC_ASSERT(sizeof header <= sizeof file->head);
    memcpy(&header, file->head, sizeof header);
    return header.writers == REC_SNAPSHOT ? header.log.gap_ns : UINT64_MAX;
}

/* A snapshot repeats the start of each later one, and of the recording. */
static bool is_superseded(const struct files *files, const struct file *file, uint64_t source)
{
    const uint64_t *latest = g_hash_table_lookup(files->latest, &source);
    return latest && reach_of(file) < *latest;
}

static void survey_recording(struct files *files, const struct file *file)
{
    uint64_t source = source_of(file), reach = reach_of(file);
    if (reach == UINT64_MAX)
        overlap_add_recording(&files->reading.overlap, source);
    if (!is_superseded(files, file, source))
        g_hash_table_insert(files->latest, g_memdup2(&source, sizeof source),
                            g_memdup2(&reach, sizeof reach));
}

int files_survey(struct files *files, const char *path)
{
    struct file file;
    int kind = open_file(files, path, &file, NULL) && file.kind ? file.kind->flag : 0;
    if (kind == KIND_RECORDING)
        survey_recording(files, &file);
    if (kind == KIND_WAITS)
        overlap_add_recording(&files->reading.overlap, source_of(&file));
    if (kind == KIND_PACK)
        packs_survey(&files->reading, &file.input);
    if (kind == KIND_CAPTURE)
        capture_survey(&files->reading, &file.input);
    close_file(&file);
    return kind;
}

static bool read_once(struct files *files, const struct file *file, GError **error)
{
    struct reading *reading = &files->reading;
    int kind = file->kind->flag;
    if (g_hash_table_contains(files->seen, file->input.identity))
        return true;
    bool is_source = kind & (KIND_RECORDING | KIND_WAITS | KIND_HISTOGRAM);
    uint64_t source = is_source ? source_of(file) : 0;
    if (!is_source ||
        !(overlap_is_packed(&reading->overlap, source) || is_superseded(files, file, source))) {
        guint first = reading->profile->samples->len;
        if (!file->kind->read(reading, &file->input, error))
            return false;
        if (kind != KIND_RECORDING)
            periods_add_uncut(reading, first);
        if (is_source)
            g_array_append_val(reading->profile->origin.sources, source);
    }
    if (kind & (KIND_RECORDING | KIND_WAITS))
        g_hash_table_add(files->folders, g_path_get_dirname(file->input.path));
    files->kinds_read |= kind;
    g_hash_table_add(files->seen, g_strdup(file->input.identity));
    return true;
}

enum outcome files_read(struct files *files, const char *path, int wanted, GError **error)
{
    struct file file;
    enum outcome outcome = open_file(files, path, &file, error) ? OUTCOME_UNKNOWN : OUTCOME_FAILED;
    if (file.kind && file.kind->flag & wanted)
        outcome = read_once(files, &file, error) ? OUTCOME_READ : OUTCOME_FAILED;
    close_file(&file);
    return outcome;
}
