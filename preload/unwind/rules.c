#include "unwind/rules.h"

#include "unwind/cfi.h"
#include "unwind/memory.h"

#define NEAR_BLOCKS 2
#define LOW_BITS(value, count) ((uint64_t)(value) & ((UINT64_C(1) << (count)) - 1))

struct rule_set rule_cache[RULE_SETS];

/* How many words below the CFA the register is saved; 0 if no rule can say so. */
static uint64_t slot_of(struct cfi_column column)
{
    uint64_t distance = -(uint64_t)(int64_t)column.value, slot = distance / sizeof(uint64_t);
    bool fits = distance % sizeof(uint64_t) == 0 && slot >> RULE_SLOT_BITS == 0;
    return column.kind == CFI_AT_OFFSET && fits ? slot : 0;
}

static union rule boil_down(const struct cfi_row *row, uint64_t return_column)
{
    struct cfi_column cfa = row->cfa, fp = row->registers[CPU_FP];
    uint64_t return_slot = slot_of(row->registers[return_column]), fp_slot = slot_of(fp);
    if (row->registers[return_column].kind == CFI_UNDEFINED)
        return (union rule){.kind = RULE_OUTERMOST};
    bool is_in_link = CPU_HAS_LINK_REGISTER && return_column == CPU_RETURN &&
                      row->registers[CPU_RETURN].kind == CFI_SAME;
    if (cfa.kind != CFI_REGISTER || (cfa.base != CPU_SP && cfa.base != CPU_FP) ||
        (uint32_t)cfa.value >> RULE_CFA_BITS || row->registers[CPU_SP].kind != CFI_SAME ||
        (!return_slot && !is_in_link) || (fp.kind != CFI_SAME && !fp_slot))
        return (union rule){.kind = RULE_GENERAL};
    return (union rule){.kind = cfa.base == CPU_SP ? RULE_FROM_SP : RULE_FROM_FP,
                        .return_slot = LOW_BITS(return_slot, RULE_SLOT_BITS),
                        .fp_slot = LOW_BITS(fp_slot, RULE_SLOT_BITS),
                        .cfa_offset = LOW_BITS(cfa.value, RULE_CFA_BITS)};
}

/* Widens `range` to all the addresses that are known to have the same rule. */
static union rule read_tables(const struct mapping *mapping, uint64_t address,
                              struct address_range *range)
{
    struct fde fde;
    struct cfi_row row;
    if (!eh_frame_find(&mapping->image, mapping->eh_frame_hdr, address, &fde))
        return (union rule){.kind = RULE_NO_CFI};
    if (!cfi_row_at(&fde, address, &row) || fde.is_signal_frame)
        return (union rule){.kind = RULE_GENERAL};
    *range = (struct address_range){row.start, row.end};
    return boil_down(&row, fde.return_column);
}

/* The newest entry goes first, where it hides any that an unloaded library left. */
static void cache(uint64_t address, struct address_range range, union rule rule)
{
    uint64_t block = address & ~(uint64_t)RULE_BLOCK_MASK;
    uint64_t first = range.low > block ? range.low - block : 0;
    uint64_t last = min_of(range.high - 1 - block, RULE_BLOCK_MASK);
    uint64_t key = (block | first) << RULE_BLOCK_BITS | last;
    struct rule_entry entry = {key ^ hash_add(0, rule.bits), rule.bits};
    struct rule_entry *ways = rule_set_of(address)->ways;
    for (unsigned way = 0; way < RULE_WAYS && entry.rule; way++) {
        struct rule_entry older = {LOAD(ways[way].mixed_key), LOAD(ways[way].rule)};
        STORE(ways[way].mixed_key, entry.mixed_key);
        STORE(ways[way].rule, entry.rule);
        entry = older;
    }
}

union rule rules_derive(uint64_t address)
{
    const struct mapping *mapping = modules_find(address);
    if (!mapping)
        return (union rule){.kind = RULE_NO_CFI};
    struct address_range range = {address, address + 1};
    union rule rule = read_tables(mapping, address, &range);
    rule.mapping = LOW_BITS(mapping->index, MAPPING_BITS);
    /* The next samples in a long function are likely to fall in the blocks close by. */
    uint64_t block = address >> RULE_BLOCK_BITS;
    for (uint64_t near = block - NEAR_BLOCKS; near <= block + NEAR_BLOCKS; near++)
        if (near == block ||
            (near >= range.low >> RULE_BLOCK_BITS && near <= (range.high - 1) >> RULE_BLOCK_BITS))
            cache(near << RULE_BLOCK_BITS, range, rule);
    return rule;
}
