#include "read/periods.h"

void periods_add_uncut(struct reading *reading, guint first)
{
    for (guint i = first; reading->period && i < reading->profile->samples->len; i++)
        g_array_append_val(reading->uncut, i);
}

static bool spans(struct period period, const struct process *process)
{
    return period.from_ns <= process->start_ns && process->end_ns < period.to_ns;
}

/* Gives the uncut samples the weight of their moments in the period. */
static void cut(const struct reading *reading, struct weight *weights)
{
    struct profile *profile = reading->profile;
    g_autofree struct weight *inside = g_new0(struct weight, profile->samples->len);
    g_autofree uint64_t *timed_ns = g_new0(uint64_t, profile->samples->len);
    for (guint i = 0; i < profile->moments->len; i++) {
        const struct moment *moment = &g_array_index(profile->moments, struct moment, i);
        guint index = moment->sample->index;
        timed_ns[index] += moment->weight.ns;
        if (period_holds(*reading->period, moment)) {
            inside[index].periods += moment->weight.periods;
            inside[index].ns += moment->weight.ns;
        }
    }
    for (guint i = 0; i < reading->uncut->len; i++) {
        guint index = g_array_index(reading->uncut, guint, i);
        const struct sample *sample = profile->samples->pdata[index];
        if (sample->weight.ns && spans(*reading->period, sample->thread->process))
            continue;
        weights[index] = inside[index];
        profile->account.filter.is_estimate |=
            timed_ns[index] != sample->weight.ns &&
            sample->stack->locations[0]->module->kind != MODULE_MARKER;
    }
}

static void recount(struct profile *profile)
{
    struct account *account = &profile->account;
    double signals_per_ns = (double)account->signals / (double)MAX(account->sampled_ns, 1);
    account->sampled_ns = account->waiting_ns = account->loading_ns = 0;
    account->lost_ns = account->lost_periods = 0;
    for (guint i = 0; i < profile->samples->len; i++) {
        const struct sample *sample = profile->samples->pdata[i];
        const struct module *leaf = sample->stack->locations[0]->module;
        if (sample->wait) {
            account->waiting_ns += sample->weight.ns;
        } else if (leaf->kind == MODULE_MARKER && g_str_has_prefix(leaf->name, "[lost")) {
            account->lost_ns += sample->weight.ns;
            account->lost_periods += sample->weight.periods;
        } else {
            account->sampled_ns += sample->weight.ns;
        }
    }
    account->signals =
        (uint64_t)MIN(signals_per_ns * (double)account->sampled_ns + 0.5, (double)account->signals);
}

static void cut_profile(struct reading *reading)
{
    struct profile *whole = reading->profile;
    g_autofree struct weight *weights = g_new(struct weight, whole->samples->len);
    for (guint i = 0; i < whole->samples->len; i++)
        weights[i] = ((const struct sample *)whole->samples->pdata[i])->weight;
    cut(reading, weights);
    reading->profile = subset_of(whole, weights, *reading->period);
    profile_free(whole);
    recount(reading->profile);
}

void periods_settle(struct reading *reading)
{
    if (reading->uncut->len > 0)
        cut_profile(reading);
    /* The kernel's own count is known only for a whole life. */
    struct account *account = &reading->profile->account;
    g_hash_table_remove_all(reading->ledger.kernels);
    g_hash_table_remove_all(reading->ledger.runs);
    reading->ledger.inherited_cpu_ns = 0;
    account->cpu_ns = bounded_sum(account->sampled_ns + account->lost_ns,
                                  reading->ledger.loss_ns[REC_LOSS_PAUSED]);
    g_array_set_size(reading->profile->origin.sources, 0);
    if (account->filter.is_estimate)
        account_note(account, "Times are estimates: the period reaches back to where the profile "
                              "kept the time of day of only some samples.");
}
