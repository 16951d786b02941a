#include "live/trim.h"

/* The first member of a record is its index. */
static void keep_only(GPtrArray *records, const bool *is_kept)
{
    guint count = 0;
    for (guint i = 0; i < records->len; i++) {
        guint *record = records->pdata[i];
        if (!is_kept[i])
            continue;
        records->pdata[i] = records->pdata[count];
        records->pdata[count] = record;
        *record = count++;
    }
    g_ptr_array_set_size(records, (gint)count);
}

static void trim_images(struct profile *profile)
{
    g_autofree bool *is_used = g_new0(bool, profile->modules->len);
    for (guint i = 0; i < profile->locations->len; i++)
        is_used[((const struct location *)profile->locations->pdata[i])->module->index] = true;
    for (guint i = 0; i < profile->modules->len; i++)
        if (!is_used[i])
            g_clear_pointer(&((struct module *)profile->modules->pdata[i])->image, g_bytes_unref);
}

void trim_idle(struct profile *profile, uint64_t since_ns)
{
    g_autofree bool *threads = g_new0(bool, profile->threads->len);
    g_autofree bool *processes = g_new0(bool, profile->processes->len);
    for (guint i = 0; i < profile->processes->len; i++)
        processes[i] = ((const struct process *)profile->processes->pdata[i])->end_ns >= since_ns;
    for (guint i = 0; i < profile->samples->len; i++) {
        const struct thread *thread = ((const struct sample *)profile->samples->pdata[i])->thread;
        threads[thread->index] = processes[thread->process->index] = true;
    }
    keep_only(profile->threads, threads);
    keep_only(profile->processes, processes);
    trim_images(profile);
}
