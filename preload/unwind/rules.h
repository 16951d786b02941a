/* Rows of the unwind tables, boiled down to what a walk by SP and FP alone needs, and cached for
 * all threads. Lock-free; handler-safe. */
#ifndef STIPPLE_RULES_H
#define STIPPLE_RULES_H

#include "store/modules.h"

/* For the first two kinds, the caller has
 *     SP = CFA,   PC = CFA[-return_slot],   FP = fp_slot ? CFA[-fp_slot] : FP.
 * With no return_slot, PC is in the link register. */
enum rule_kind {
    RULE_FROM_SP,   /* CFA = SP + cfa_offset */
    RULE_FROM_FP,   /* CFA = FP + cfa_offset */
    RULE_OUTERMOST, /* there is no caller */
    RULE_GENERAL,   /* the PLT, a signal frame, a realigned frame: see step.h */
    RULE_NO_CFI,    /* see guess.h */
};

#define RULE_CFA_BITS 25
#define RULE_SLOT_BITS 12

union rule {
    struct {
        uint64_t kind : 3;
        uint64_t mapping : MAPPING_BITS; /* index in `mappings`; 0 outside all modules */
        uint64_t return_slot : RULE_SLOT_BITS;
        uint64_t fp_slot : RULE_SLOT_BITS;
        uint64_t cfa_offset : RULE_CFA_BITS;
    };
    uint64_t bits;
};

/* Walks are bound by cold caches, and most sampled PCs are new. So an entry holds its rule in
 * place, and serves all the addresses that the row covers within one block of code. */
#define RULE_BLOCK_BITS 9
#define RULE_BLOCK_MASK ((1U << RULE_BLOCK_BITS) - 1)
#define RULE_SETS 2048
#define RULE_WAYS 4

/* The key is a block's number, then the first and last offset in it. It is stored mixed with the
 * rule, so that an entry that is half written matches nothing. */
struct __attribute__((aligned(64))) rule_set {
    struct rule_entry {
        uint64_t mixed_key, rule;
    } ways[RULE_WAYS];
};

extern INTERNAL struct rule_set rule_cache[RULE_SETS];

static inline struct rule_set *rule_set_of(uint64_t address)
{
    return &rule_cache[(address >> RULE_BLOCK_BITS) % RULE_SETS];
}

/* Reads the tables, and caches the result. */
union rule rules_derive(uint64_t address);

/* The rule may date from a library that has since been unloaded; the caller checks its mapping. */
static inline union rule rules_find(uint64_t address)
{
    struct rule_set *set = rule_set_of(address);
    uint64_t offset = address & RULE_BLOCK_MASK;
    for (unsigned way = 0; way < RULE_WAYS; way++) {
        uint64_t rule = LOAD(set->ways[way].rule);
        uint64_t key = LOAD(set->ways[way].mixed_key) ^ hash_add(0, rule);
        if ((key >> 2 * RULE_BLOCK_BITS == address >> RULE_BLOCK_BITS) &
            ((key >> RULE_BLOCK_BITS & RULE_BLOCK_MASK) <= offset) &
            (offset <= (key & RULE_BLOCK_MASK)) & (rule != 0))
            return (union rule){.bits = rule};
    }
    return rules_derive(address);
}

#endif
