#include "unwind/expression.h"

#include "support.h"

/* The expressions below use x86-64's numbers. */
#define SP 7
#define RETURN 16

#define INITIAL 100
#define CODE(bytes)                                                                   \
    {                                                                                 \
        (const uint8_t *)(bytes), (const uint8_t *)(bytes) + sizeof(bytes) - 1, false \
    }

static struct cpu_registers registers = {.known = CPU_REGISTER(SP) | CPU_REGISTER(RETURN)};

static bool evaluate(struct cursor code, uint64_t *value)
{
    *value = INITIAL;
    return expression_evaluate(code, &registers, &(struct memory){0}, value);
}

static void computes_each_operation(void **state UNUSED)
{
    const struct {
        const char *name;
        struct cursor code;
        int64_t result;
    } cases[] = {
        {"nop", CODE("\x96"), INITIAL},
        {"lit31", CODE("\x4f"), 31},
        {"const1u", CODE("\x08\xff"), 255},
        {"const1s", CODE("\x09\xff"), -1},
        {"const2u", CODE("\x0a\x00\x80"), 32768},
        {"const2s", CODE("\x0b\x00\x80"), -32768},
        {"const4u", CODE("\x0c\xfe\xff\xff\xff"), 0xfffffffe},
        {"const4s", CODE("\x0d\xfe\xff\xff\xff"), -2},
        {"const8u", CODE("\x0e\x01\x00\x00\x00\x00\x00\x00\x02"), 0x0200000000000001},
        {"constu", CODE("\x10\xb9\x64"), 12857},
        {"consts", CODE("\x11\xff\x7e"), -129},
        {"dup, plus", CODE("\x12\x22"), 2 * INITIAL},
        {"drop", CODE("\x31\x13"), INITIAL},
        {"over", CODE("\x31\x32\x14"), 1},
        {"pick", CODE("\x31\x32\x15\x02"), INITIAL},
        {"swap, minus", CODE("\x31\x16\x1c"), 1 - INITIAL},
        {"and", CODE("\x3c\x3a\x1a"), 8},
        {"or", CODE("\x3c\x3a\x21"), 14},
        {"xor", CODE("\x3c\x3a\x27"), 6},
        {"mul, neg", CODE("\x33\x1e\x1f"), -3 * INITIAL},
        {"not", CODE("\x20"), ~INITIAL},
        {"plus_uconst", CODE("\x23\x80\x01"), INITIAL + 128},
        {"shl", CODE("\x32\x24"), 4 * INITIAL},
        {"shl by 100", CODE("\x12\x24"), 0},
        {"shr", CODE("\x09\xff\x08\x3c\x25"), 15},
        {"shra", CODE("\x1f\x32\x26"), -INITIAL / 4},
        {"eq", CODE("\x12\x29"), 1},
        {"ne", CODE("\x12\x2e"), 0},
        {"gt", CODE("\x09\xff\x2b"), 1},
        {"le", CODE("\x09\xff\x2c"), 0},
        {"lt", CODE("\x12\x2d"), 0},
        {"skip", CODE("\x2f\x01\x00\x31"), INITIAL},
        {"bra, counting down", CODE("\x31\x1c\x12\x08\x5a\x2b\x28\xf7\xff"), 90},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        uint64_t value;
        if (!evaluate(cases[i].code, &value) || (int64_t)value != cases[i].result)
            fail_msg("%s gave %ld", cases[i].name, value);
    }
}

/* From its eleventh byte on, an entry has pushed a word. */
static void finds_the_cfa_of_a_plt_entry(void **state UNUSED)
{
    struct cursor code = CODE("\x77\x08\x80\x00\x3f\x1a\x3b\x2a\x33\x24\x22");
    registers.value[SP] = 0x7000;
    for (uint64_t offset = 0, cfa; offset < 16; offset++) {
        registers.value[RETURN] = 0x1020 + offset;
        assert_true(evaluate(code, &cfa));
        assert_int_equal(cfa, offset < 11 ? 0x7008 : 0x7010);
    }
}

static void reads_only_readable_memory(void **state UNUSED)
{
    uint8_t *end = guarded_page() + sys_page_size;
    ((uint64_t *)end)[-1] = 42;
    registers.value[SP] = (uint64_t)end;
    uint64_t value;
    assert_true(evaluate((struct cursor)CODE("\x92\x07\x78\x06"), &value));
    assert_int_equal(value, 42);
    assert_false(evaluate((struct cursor)CODE("\x77\x00\x06"), &value));
    assert_false(evaluate((struct cursor)CODE("\x77\x78\x06\x77\x79\x06"), &value));
    assert_false(evaluate((struct cursor)CODE("\x30\x06"), &value));
}

static void refuses_damaged_expressions(void **state UNUSED)
{
    const struct cursor damaged[] = {
        CODE("\x13"),             /* no result */
        CODE("\x22"),             /* too few operands */
        CODE("\x15\x01"),         /* a pick below the bottom */
        CODE("\x12\x2f\xfc\xff"), /* pushes for ever */
        CODE("\x2f\xfd\xff"),     /* jumps for ever */
        CODE("\x2f\xfc\xff"),     /* jumps before the start */
        CODE("\x2f\x01\x00"),     /* jumps past the end */
        CODE("\x0c\x01"),         /* cut short */
        CODE("\x73\x00"),         /* an unknown register */
        CODE("\x92\x47\x00"),     /* no such register */
        CODE("\x30\xff"),         /* no such operation */
    };
    for (size_t i = 0; i < COUNT_OF(damaged); i++)
        assert_false(evaluate(damaged[i], &(uint64_t){0}));
}

/* The code lies against a faulting page, at one end or the other. */
static void stays_in_bounds_on_garbage(void **state UNUSED)
{
    uint8_t *page = guarded_page();
    unsigned accepted = 0, turns = 200000;
    for (unsigned turn = 0; turn < turns; turn++) {
        size_t size = 1 + random_below(12);
        uint8_t *code = turn % 2 ? page : page + sys_page_size - size;
        for (size_t i = 0; i < size; i++)
            code[i] = random_below(random_below(4) ? 0x38 : 0x100);
        accepted += evaluate((struct cursor){code, code + size, false}, &(uint64_t){0});
    }
    assert_in_range(accepted, turns / 100, turns / 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(computes_each_operation),
        cmocka_unit_test(finds_the_cfa_of_a_plt_entry),
        cmocka_unit_test(reads_only_readable_memory),
        cmocka_unit_test(refuses_damaged_expressions),
        cmocka_unit_test(stays_in_bounds_on_garbage),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
