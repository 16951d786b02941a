#include "host/histograms.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>

#include "host/folder.h"
#include "host/tally.h"
#include "sample/session.h"
#include "store/modules.h"
#include "sys/text.h"

static BULKY char path[PATH_MAX];

static BULKY struct written_file {
    uint16_t module;
    uint32_t counter;
} written[MAPPINGS_MAX];
static unsigned written_count;

static bool count_leaves(struct tally *tally, uint64_t granularity)
{
    struct arena *arena = &session.arena;
    uint64_t within_bucket = REC_FRAME_ADDRESS(granularity - 1), steps = 0;
    const struct rec_thread *thread =
        ARENA_AT(arena, struct rec_thread, LOAD(session.process->threads));
    for (; thread && arena_may_follow(arena, &steps);
         thread = ARENA_AT(arena, struct rec_thread, thread->next)) {
        const struct rec_stack *stack;
        for (rec_offset at = LOAD(thread->stacks);
             (stack = arena_at(arena, at, sizeof *stack + sizeof(rec_frame))) &&
             arena_may_follow(arena, &steps);
             at = stack->next)
            if (!tally_add(tally, stack->frames[0] & ~within_bucket, LOAD(stack->periods)))
                return false;
    }
    return true;
}

struct suffix {
    char text[MODULE_NAME_SIZE + sizeof ".csv"];
};

static struct suffix suffix_of(uint16_t module)
{
    struct suffix suffix;
    struct text text = text_in(suffix.text, sizeof suffix.text);
    text_add(&text, modules_name(module));
    text_add(&text, ".csv");
    return suffix;
}

static bool write_file(uint16_t module, const struct bucket *buckets, size_t count)
{
    static BULKY char buffer[8192];
    struct written_file file = {.module = module};
    int fd = folder_create_file(path, &file.counter, suffix_of(module).text);
    if (fd < 0)
        return false;
    written[written_count++] = file;
    struct text csv = text_to_file(fd, buffer, sizeof buffer);
    text_add(&csv, "Address,Count\n");
    for (const struct bucket *bucket = buckets; bucket < buckets + count; bucket++) {
        text_add(&csv, "0x");
        text_add_hex(&csv, REC_FRAME_ADDRESS(bucket->key));
        text_add(&csv, ",");
        text_add_decimal(&csv, bucket->count);
        text_add(&csv, "\n");
    }
    text_flush(&csv);
    if (csv.error == EFBIG) /* RLIMIT_FSIZE: the signal is blocked, and must not reach the host */
        sys_discard_signal(SIGNAL_BIT(SIGXFSZ));
    return SYS(close, fd) == 0 && !csv.error;
}

static bool write_files(const struct bucket *buckets, size_t count)
{
    for (size_t first = 0, end = 0; first < count; first = end) {
        uint16_t module = REC_FRAME_MODULE(buckets[first].key);
        while (end < count && REC_FRAME_MODULE(buckets[end].key) == module)
            end++;
        if (module && modules_name(module) && !write_file(module, buckets + first, end - first))
            return false;
    }
    return true;
}

bool histograms_write(uint64_t granularity)
{
    struct tally tally = {0};
    written_count = 0;
    bool is_written = count_leaves(&tally, granularity);
    if (is_written) {
        tally_sort(&tally);
        is_written = write_files(tally.buckets, tally.count);
    }
    tally_free(&tally);
    if (!is_written)
        histograms_remove();
    return is_written;
}

void histograms_remove(void)
{
    while (written_count > 0) {
        struct written_file file = written[--written_count];
        if (folder_name_file(path, file.counter, suffix_of(file.module).text) == 0)
            SYS(unlinkat, AT_FDCWD, path, 0);
    }
}
