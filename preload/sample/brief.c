#include "sample/brief.h"

#include "sample/session.h"

#define BRIEF_TICKS 4
#define ACCOUNT_COUNT 32

/* The most that one sample takes on. */
#define MOST_TICKS 16

struct account {
    uint64_t key;
    int64_t owed_ns;
};

/* In the recording, because forked children share that. Readers never look at them. */
static struct account *accounts;

void brief_init(void)
{
    rec_offset offset;
    accounts =
        arena_allocate(&session.arena, ACCOUNT_COUNT * sizeof *accounts, ARENA_ESSENTIAL, &offset);
}

static struct account *find_account(const void *kind, uint64_t ticks)
{
    uint64_t key = (uint64_t)kind * BRIEF_TICKS + ticks + 1;
    for (unsigned i = 0; accounts && i < ACCOUNT_COUNT; i++) {
        uint64_t found = LOAD(accounts[i].key);
        if ((!found && COMPARE_AND_SWAP(accounts[i].key, found, key)) || found == key)
            return &accounts[i];
    }
    return NULL;
}

void brief_settle(struct track *track, const void *kind, uint64_t cpu_ns)
{
    uint64_t ticks = cpu_ns / session.tick_ns;
    struct account *account = ticks < BRIEF_TICKS ? find_account(kind, ticks) : NULL;
    if (!account)
        return;
    int64_t period = (int64_t)session.period_ns;
    FETCH_ADD(account->owed_ns, (int64_t)cpu_ns - (int64_t)track->periods * period);
    if (!track->newest)
        return;
    int64_t change = LOAD(account->owed_ns) / period;
    int64_t least = 1 - (int64_t)track->newest->periods;
    int64_t most = (int64_t)(MOST_TICKS * session.tick_ns) / period;
    change = change < least ? least : change > most ? most : change;
    FETCH_SUB(account->owed_ns, change * period);
    FETCH_ADD(track->newest->periods, (uint32_t)change);
}
