/* Rows of the unwind tables, boiled down to what a walk by SP and FP alone needs, and cached by
 * address for all threads. Lock-free; handler-safe. */
#ifndef STIPPLE_RULES_H
#define STIPPLE_RULES_H

#include "store/modules.h"

/* For the first two kinds, the caller has
 *     SP = CFA,   PC = *(CFA + return_offset),   FP = fp_offset ? *(CFA + fp_offset) : FP. */
enum rule_kind {
    RULE_FROM_SP,   /* CFA = SP + cfa_offset */
    RULE_FROM_FP,   /* CFA = FP + cfa_offset */
    RULE_OUTERMOST, /* there is no caller */
    RULE_GENERAL,   /* the PLT, a signal frame, a realigned frame: see step.h */
    RULE_NO_CFI,    /* see guess.h */
};

struct rule {
    int32_t cfa_offset;
    int16_t return_offset, fp_offset;
    uint16_t mapping; /* index in `mappings`, or 0 for code outside all modules */
    uint16_t kind;
};

#define RULE_CACHE_BITS 14
#define RULES_MAX 16384

/* An entry is an address above the index of its rule: one word, so it cannot be seen half written.
 * Rules are few, are shared between addresses, and never change. */
extern INTERNAL uint64_t rule_cache[1 << RULE_CACHE_BITS];
extern INTERNAL struct rule rules[RULES_MAX];

static inline uint64_t *rule_cache_entry(uint64_t address)
{
    return &rule_cache[hash_add(0, address) >> (64 - RULE_CACHE_BITS)];
}

/* Reads the tables, and caches the result. */
struct rule rules_derive(uint64_t address);

/* The rule may date from a library that has since been unloaded; the caller checks its mapping. */
static inline struct rule rules_find(uint64_t address)
{
    uint64_t entry = LOAD(*rule_cache_entry(address));
    if (__builtin_expect(entry >> 16 == address && entry != 0, 1))
        return rules[(uint16_t)entry];
    return rules_derive(address);
}

#endif
