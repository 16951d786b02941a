#include "model/subset.h"

/* These records keep their indexes. */
static void copy_owners(struct profile *part, const struct profile *whole)
{
    for (guint i = 0; i < whole->modules->len; i++)
        profile_module(part, whole->modules->pdata[i]);
    for (guint i = 0; i < whole->processes->len; i++)
        profile_add_process(part, whole->processes->pdata[i]);
    for (guint i = 0; i < whole->threads->len; i++) {
        struct thread like = *(const struct thread *)whole->threads->pdata[i];
        like.process = part->processes->pdata[like.process->index];
        profile_add_thread(part, &like);
    }
}

static void copy_account(struct profile *part, const struct profile *whole)
{
    GPtrArray *notes = part->account.notes;
    part->granularity = whole->granularity;
    part->account = whole->account;
    part->account.notes = notes;
    for (guint i = 0; i < whole->account.notes->len; i++)
        g_ptr_array_add(notes, g_strdup(whole->account.notes->pdata[i]));
}

static struct location *copy_location(struct profile *part, const struct location *original)
{
    struct location *location =
        profile_location(part, part->modules->pdata[original->module->index], original->address);
    g_autofree struct frame *frames =
        g_memdup2(original->frames, original->frame_count * sizeof *frames);
    for (guint i = 0; i < original->frame_count; i++) {
        struct function like = *frames[i].function;
        like.module = part->modules->pdata[like.module->index];
        frames[i].function = profile_function(part, &like);
    }
    if (original->frame_count)
        profile_name_location(part, location, frames, original->frame_count);
    location->symbol_start = original->symbol_start;
    location->grade = original->grade;
    return location;
}

/* `copies` holds the locations copied so far, by the original's index. */
static const struct stack *copy_stack(struct profile *part, const struct stack *original,
                                      struct location **copies)
{
    g_autofree struct location **locations = g_new(struct location *, original->depth);
    for (guint i = 0; i < original->depth; i++) {
        const struct location *location = original->locations[i];
        if (!copies[location->index])
            copies[location->index] = copy_location(part, location);
        locations[i] = copies[location->index];
    }
    return profile_stack(part, locations, original->depth);
}

struct profile *subset_of(const struct profile *whole, const struct weight *weights,
                          struct period period)
{
    struct profile *part = profile_new();
    copy_account(part, whole);
    copy_owners(part, whole);
    g_autofree struct location **locations = g_new0(struct location *, whole->locations->len);
    g_autofree const struct sample **samples = g_new0(const struct sample *, whole->samples->len);
    for (guint i = 0; i < whole->samples->len; i++) {
        if (!weights[i].periods)
            continue;
        struct sample like = *(const struct sample *)whole->samples->pdata[i];
        like.thread = part->threads->pdata[like.thread->index];
        like.stack = copy_stack(part, like.stack, locations);
        like.weight = weights[i];
        samples[i] = profile_add_sample(part, &like);
    }
    for (guint i = 0; i < whole->moments->len; i++) {
        struct moment moment = g_array_index(whole->moments, struct moment, i);
        moment.sample = samples[moment.sample->index];
        if (moment.sample && period_holds(period, &moment))
            g_array_append_val(part->moments, moment);
    }
    return part;
}
