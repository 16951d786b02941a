#include "read/merge.h"

static guint hash_process(gconstpointer key)
{
    const struct process *process = key;
    return g_int64_hash(&process->start_ns) * 31 + (guint)process->pid;
}

static gboolean are_same_process(gconstpointer left, gconstpointer right)
{
    const struct process *a = left, *b = right;
    return a->pid == b->pid && a->start_ns == b->start_ns && g_str_equal(a->host, b->host);
}

static guint hash_thread(gconstpointer key)
{
    const struct thread *thread = key;
    return g_direct_hash(thread->process) * 31 + (guint)thread->tid;
}

static gboolean are_same_thread(gconstpointer left, gconstpointer right)
{
    const struct thread *a = left, *b = right;
    return a->process == b->process && a->tid == b->tid;
}

void merge_begin(struct merge *merge, struct profile *into)
{
    *merge = (struct merge){into, g_hash_table_new(hash_process, are_same_process),
                            g_hash_table_new(hash_thread, are_same_thread)};
    for (guint i = 0; i < into->processes->len; i++)
        g_hash_table_add(merge->processes, into->processes->pdata[i]);
    for (guint i = 0; i < into->threads->len; i++)
        g_hash_table_add(merge->threads, into->threads->pdata[i]);
}

void merge_end(struct merge *merge)
{
    g_hash_table_unref(merge->processes);
    g_hash_table_unref(merge->threads);
}

const struct thread *merge_thread(struct merge *merge, const struct thread *from)
{
    struct process *process = g_hash_table_lookup(merge->processes, from->process);
    if (!process)
        g_hash_table_add(merge->processes,
                         process = profile_add_process(merge->into, from->process));
    process->end_ns = MAX(process->end_ns, from->process->end_ns);
    struct thread like = {.process = process, .name = from->name, .tid = from->tid};
    struct thread *thread = g_hash_table_lookup(merge->threads, &like);
    if (!thread)
        g_hash_table_add(merge->threads, thread = profile_add_thread(merge->into, &like));
    /* A thread starts out with its creator's name, and may take its own while it hardly runs. */
    else if (!g_str_has_prefix(process->program, from->name))
        thread->name = profile_string(merge->into, from->name);
    return thread;
}

static const struct stack *stack_like(struct profile *into, const struct stack *from)
{
    g_autofree struct location **locations = g_new(struct location *, from->depth);
    for (guint i = 0; i < from->depth; i++) {
        const struct module *module = from->locations[i]->module;
        locations[i] =
            module->kind == MODULE_MARKER
                ? profile_marker(into, module->name)
                : profile_location(into, profile_module(into, module), from->locations[i]->address);
    }
    return profile_stack(into, locations, from->depth);
}

void merge_add(struct merge *merge, const struct profile *from, struct period period)
{
    struct profile *into = merge->into;
    g_autofree const struct stack **stacks = g_new0(const struct stack *, from->stacks->len);
    g_autofree const struct thread **threads = g_new0(const struct thread *, from->threads->len);
    for (guint i = 0; i < from->moments->len; i++) {
        struct moment moment = g_array_index(from->moments, struct moment, i);
        if (!period_holds(period, &moment))
            continue;
        struct sample like = *moment.sample;
        if (!stacks[like.stack->index])
            stacks[like.stack->index] = stack_like(into, like.stack);
        if (!threads[like.thread->index])
            threads[like.thread->index] = merge_thread(merge, like.thread);
        like.stack = stacks[like.stack->index];
        like.thread = threads[like.thread->index];
        like.wait = like.wait ? like.wait : "unknown";
        like.weight = moment.weight;
        moment.sample = profile_add_sample(into, &like);
        g_array_append_val(into->moments, moment);
        into->account.waiting_ns += moment.weight.ns;
    }
    for (guint i = 0; i < from->account.notes->len; i++)
        account_note(&into->account, "%s", (const char *)from->account.notes->pdata[i]);
}
