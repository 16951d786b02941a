#include "read/reading.h"

#include "model/numbers.h"
#include "read/ledger_bytes.h"
#include "read/loading.h"
#include "read/notes.h"
#include "read/packs.h"
#include "read/periods.h"
#include "read/waits.h"

void reading_begin(struct reading *reading, const struct read_options *options)
{
    *reading =
        (struct reading){.profile = profile_new(), .binary = options ? options->binary : NULL};
    reading->stints = g_array_new(FALSE, FALSE, sizeof(struct stint));
    reading->period = options ? options->period : NULL;
    reading->uncut = g_array_new(FALSE, FALSE, sizeof(guint));
    reading->names = profile_new();
    overlap_init(&reading->overlap);
    ledger_init(&reading->ledger);
}

static int compare_starts(gconstpointer left, gconstpointer right)
{
    const struct process *a = *(struct process *const *)left, *b = *(struct process *const *)right;
    return COMPARE(a->start_ns, b->start_ns);
}

struct profile *reading_end(struct reading *reading)
{
    struct profile *profile = reading->profile;
    overlap_clear(&reading->overlap);
    loading_charge(reading);
    waits_settle(reading);
    packs_adopt_names(profile, reading->names);
    profile_free(reading->names);
    g_array_unref(reading->stints);
    g_ptr_array_sort(profile->processes, compare_starts);
    for (guint i = 0; i < profile->processes->len; i++)
        ((struct process *)profile->processes->pdata[i])->index = i;
    if (reading->period)
        periods_settle(reading);
    g_array_unref(reading->uncut);
    profile = reading->profile;
    if (reading->ledger.granularity)
        profile->granularity = reading->ledger.granularity;
    reading->ledger.inherited_cpu_ns =
        bounded_sum(reading->ledger.inherited_cpu_ns, profile->account.cpu_ns);
    profile->origin.ledger = ledger_to_bytes(&reading->ledger);
    profile->origin.inherited_notes = profile->account.notes->len;
    profile->account.cpu_ns = ledger_cpu(&reading->ledger).total_ns;
    notes_write(&profile->account, &reading->ledger);
    ledger_clear(&reading->ledger);
    return profile;
}

bool reading_admit(struct reading *reading, uint64_t count, uint64_t each)
{
    if (count > (MOST_WEIGHT - reading->weight) / each)
        return false;
    reading->weight += count * each;
    return true;
}
