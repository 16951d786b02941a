#include "model/period.h"

bool period_holds(struct period period, const struct moment *moment)
{
    return period.from_ns <= moment->time_ns && moment->time_ns < period.to_ns;
}

struct weight *weigh_moments(const struct profile *profile, struct period period)
{
    struct weight *weights = g_new0(struct weight, profile->samples->len);
    for (guint i = 0; i < profile->moments->len; i++) {
        const struct moment *moment = &g_array_index(profile->moments, struct moment, i);
        if (period_holds(period, moment)) {
            weights[moment->sample->index].periods += moment->weight.periods;
            weights[moment->sample->index].ns += moment->weight.ns;
        }
    }
    return weights;
}

struct period lifetime_of(const struct profile *profile)
{
    struct period life = {UINT64_MAX, 0};
    for (guint i = 0; i < profile->processes->len; i++) {
        const struct process *process = profile->processes->pdata[i];
        if (process->start_ns)
            life.from_ns = MIN(life.from_ns, process->start_ns);
        life.to_ns = MAX(life.to_ns, MAX(process->start_ns, process->end_ns));
    }
    life.from_ns = MIN(life.from_ns, life.to_ns);
    return life;
}

/* Markers have no moments, and a long run keeps moments for only some of its samples. */
struct timing timing_of(const struct profile *whole)
{
    g_autofree struct weight *timed = weigh_moments(whole, ALL_TIME);
    struct timing timing = {0};
    for (guint i = 0; i < whole->samples->len; i++) {
        const struct sample *sample = whole->samples->pdata[i];
        if (!timed[i].ns && sample->stack->locations[0]->module->kind == MODULE_MARKER)
            timing.untimed_ns += sample->weight.ns;
        else if (timed[i].ns != sample->weight.ns)
            timing.is_estimate = true;
    }
    return timing;
}
