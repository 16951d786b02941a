#include "unwind/rules.h"

#include "unwind/cfi.h"

#define INDEX_BITS 15

uint64_t rule_cache[1 << RULE_CACHE_BITS];
struct rule rules[RULES_MAX];

static unsigned last_rule;
static uint16_t rule_index[1 << INDEX_BITS]; /* an open hash table of `rules`, at most half full */

static bool is_saved_nearby(struct cfi_column column)
{
    return column.kind == CFI_AT_OFFSET && column.value < 0 && column.value >= INT16_MIN;
}

static struct rule boil_down(const struct mapping *mapping, uint64_t address)
{
    struct rule rule = {.mapping = mapping->index, .kind = RULE_NO_CFI};
    struct fde fde;
    if (!eh_frame_find(&mapping->image, mapping->eh_frame_hdr, address, &fde))
        return rule;
    rule.kind = RULE_GENERAL;
    struct cfi_row row;
    if (!cfi_row_at(&fde, address, &row) || fde.is_signal_frame)
        return rule;

    struct cfi_column pc = row.registers[fde.return_column], fp = row.registers[CPU_FP];
    if (pc.kind == CFI_UNDEFINED) {
        rule.kind = RULE_OUTERMOST;
    } else if (row.cfa.kind == CFI_REGISTER && (row.cfa.base == CPU_SP || row.cfa.base == CPU_FP) &&
               row.registers[CPU_SP].kind == CFI_SAME && is_saved_nearby(pc) &&
               (fp.kind == CFI_SAME || is_saved_nearby(fp))) {
        rule.kind = row.cfa.base == CPU_SP ? RULE_FROM_SP : RULE_FROM_FP;
        rule.cfa_offset = row.cfa.value;
        rule.return_offset = (int16_t)pc.value;
        rule.fp_offset = (int16_t)fp.value;
    }
    return rule;
}

static bool is_same(struct rule a, struct rule b)
{
    return a.cfa_offset == b.cfa_offset && a.return_offset == b.return_offset &&
           a.fp_offset == b.fp_offset && a.mapping == b.mapping && a.kind == b.kind;
}

/* Returns the rule's index, or 0 if there is no room for another. */
static uint16_t intern(struct rule rule)
{
    uint64_t hash = hash_add((uint32_t)rule.cfa_offset, (uint16_t)rule.fp_offset);
    size_t bucket = hash_add(hash, rule.mapping) >> (64 - INDEX_BITS);
    for (uint16_t index; (index = LOAD(rule_index[bucket])) != 0;) {
        if (is_same(rules[index], rule))
            return index;
        bucket = (bucket + 1) % COUNT_OF(rule_index);
    }
    unsigned index = LOAD(last_rule) + 1 < RULES_MAX ? FETCH_ADD(last_rule, 1) + 1 : RULES_MAX;
    if (index >= RULES_MAX)
        return 0;
    rules[index] = rule;
    STORE(rule_index[bucket], (uint16_t)index); /* losing a race only costs a duplicate */
    return (uint16_t)index;
}

struct rule rules_derive(uint64_t address)
{
    const struct mapping *mapping = modules_find(address);
    if (!mapping)
        return (struct rule){.kind = RULE_NO_CFI};
    struct rule rule = boil_down(mapping, address);
    uint16_t index = intern(rule);
    if (index)
        STORE(*rule_cache_entry(address), address << 16 | index);
    return rule;
}
