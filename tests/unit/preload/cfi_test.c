#include "unwind/cfi.h"

#include "support.h"

#define START 0x1000

/* The programs below use x86-64's numbers. */
#define BX 3
#define FP 6
#define SP 7
#define RETURN 16

/* The FDE of a function at START, under the CIE that compilers give to x86-64. */
static struct fde fde_of(const void *program, size_t size)
{
    static const uint8_t common[] = {0x0c, SP, 8, 0x80 | RETURN, 1};
    return (struct fde){.start = START,
                        .code_factor = 1,
                        .data_factor = -8,
                        .return_column = RETURN,
                        .common_program = {common, common + sizeof common},
                        .program = {program, (const uint8_t *)program + size}};
}

#define FDE(bytes) fde_of(bytes, sizeof(bytes) - 1)

static struct cfi_row row_at(struct fde fde, uint64_t offset)
{
    struct cfi_row row;
    assert_true(cfi_row_at(&fde, START + offset, &row));
    return row;
}

#define assert_column(column, expected_kind, expected_base, expected_value)             \
    assert_true((column).kind == (expected_kind) && (column).base == (expected_base) && \
                (column).value == (expected_value))
#define assert_cfa(fde, offset, base, value) \
    assert_column(row_at(fde, offset).cfa, CFI_REGISTER, base, value)

static void follows_a_prologue(void **state UNUSED)
{
    struct fde fde = FDE("\x41\x0e\x10\x86\x02" /* push %rbp */
                         "\x43\x0d\x06"         /* mov %rsp, %rbp */
                         "\x50\x0c\x07\x08\xc6" /* leave */);
    assert_cfa(fde, 0, SP, 8);
    assert_column(row_at(fde, 0).registers[RETURN], CFI_AT_OFFSET, 0, -8);
    assert_column(row_at(fde, 0).registers[FP], CFI_SAME, 0, 0);
    assert_cfa(fde, 1, SP, 16);
    assert_cfa(fde, 3, SP, 16);
    assert_cfa(fde, 4, FP, 16);
    assert_column(row_at(fde, 19).registers[FP], CFI_AT_OFFSET, 0, -16);
    assert_cfa(fde, 20, SP, 8);
    assert_column(row_at(fde, 20).registers[FP], CFI_SAME, 0, 0);
}

static void advances_by_every_width(void **state UNUSED)
{
    struct fde fde = FDE("\x02\x80\x0e\x10\x03\x00\x01\x0e\x18\x04\x00\x00\x01\x00\x13\x7c");
    fde.code_factor = 2;
    assert_cfa(fde, 0xff, SP, 8);
    assert_cfa(fde, 0x100, SP, 16);
    assert_cfa(fde, 0x300, SP, 24);
    assert_cfa(fde, 0x202ff, SP, 24);
    assert_cfa(fde, 0x20300, SP, 32);
}

static void knows_every_kind_of_column(void **state UNUSED)
{
#define COLUMN(bytes) row_at(FDE(bytes), 0).registers[BX]
    assert_column(COLUMN("\x05\x03\x04"), CFI_AT_OFFSET, 0, -32);
    assert_column(COLUMN("\x11\x03\x7e"), CFI_AT_OFFSET, 0, 16);
    assert_column(COLUMN("\x2f\x03\x02"), CFI_AT_OFFSET, 0, 16);
    assert_column(COLUMN("\x14\x03\x01"), CFI_OFFSET, 0, -8);
    assert_column(COLUMN("\x15\x03\x7f"), CFI_OFFSET, 0, 8);
    assert_column(COLUMN("\x09\x03\x0c"), CFI_REGISTER, 12, 0);
    assert_column(COLUMN("\x07\x03"), CFI_UNDEFINED, 0, 0);
    assert_column(COLUMN("\x83\x02\x08\x03"), CFI_SAME, 0, 0);
    assert_column(COLUMN("\x83\x02\x06\x03"), CFI_SAME, 0, 0);
    assert_column(COLUMN("\x2e\x10\x00\x05\x60\x01\x83\x02"), CFI_AT_OFFSET, 0, -16);
    assert_int_equal(COLUMN("\x10\x03\x01\x30").kind, CFI_AT_EXPRESSION);
    assert_int_equal(COLUMN("\x16\x03\x01\x30").kind, CFI_EXPRESSION);
}

static void restores_remembered_rows(void **state UNUSED)
{
    struct fde fde = FDE("\x0e\x20\x83\x02\x0a\x41\x0e\x10\xc3\x0a\x41\x0e\x08\x41\x0b\x41\x0b");
    assert_cfa(fde, 2, SP, 8);
    assert_cfa(fde, 3, SP, 16);
    assert_cfa(fde, 4, SP, 32);
    assert_column(row_at(fde, 4).registers[BX], CFI_AT_OFFSET, 0, -16);
}

#define BY_EXPRESSION "\x0f\x03\x77\x08\x06"

static void returns_from_an_expression_to_the_last_offset(void **state UNUSED)
{
    struct fde fde = FDE(BY_EXPRESSION);
    struct cursor code = cfi_expression(&fde, row_at(fde, 0).cfa);
    assert_int_equal(code.end - code.at, 3);
    assert_memory_equal(code.at, "\x77\x08\x06", 3);

    assert_cfa(FDE("\x0c\x00\x38" BY_EXPRESSION "\x0d\x07"), 0, SP, 56);
    assert_cfa(FDE("\x12\x00\x79" BY_EXPRESSION BY_EXPRESSION "\x0d\x07"), 0, SP, 56);
    assert_cfa(FDE(BY_EXPRESSION "\x0e\x38\x0d\x07"), 0, SP, 56);
    assert_cfa(FDE("\x0e\x38" BY_EXPRESSION "\x0a\x0d\x07\x0e\x08\x0b\x0d\x07"), 0, SP, 56);
}

static void refuses_damaged_programs(void **state UNUSED)
{
    const struct fde damaged[] = {
        FDE("\x0b"),                     /* nothing is remembered */
        FDE("\x0a\x0a\x0a\x0a\x0a"),     /* too much is */
        FDE("\x0e\x80"),                 /* cut short */
        FDE("\x0f\x7f\x30"),             /* an expression past the end */
        FDE("\x0e\x80\x80\x80\x80\x10"), /* a frame of 4 GiB */
        FDE("\x0d\x70"),                 /* no such register */
        FDE("\x3f\x00"),                 /* no such operation */
    };
    for (size_t i = 0; i < COUNT_OF(damaged); i++)
        assert_false(cfi_row_at(&damaged[i], START, &(struct cfi_row){0}));
}

static void check_column(const struct fde *fde, struct cfi_column column)
{
    if (column.kind == CFI_REGISTER)
        assert_true(column.base < CPU_REGISTER_COUNT);
    if (column.kind == CFI_EXPRESSION || column.kind == CFI_AT_EXPRESSION) {
        struct cursor code = cfi_expression(fde, column);
        assert_true(fde->program.at <= code.at && code.at <= code.end &&
                    code.end <= fde->program.end);
    }
}

static void stays_in_bounds_on_garbage(void **state UNUSED)
{
    uint8_t *end = guarded_page() + sys_page_size;
    unsigned accepted = 0;
    for (unsigned turn = 0; turn < 200000; turn++) {
        size_t size = random_below(24);
        for (uint8_t *at = end - size; at < end; at++)
            *at = random_below(turn % 2 ? 0x17 : 0x100);
        struct fde fde = fde_of(end - size, size);
        struct cfi_row row;
        if (!cfi_row_at(&fde, START + 1000, &row))
            continue;
        accepted++;
        check_column(&fde, row.cfa);
        for (size_t i = 0; i < CPU_REGISTER_COUNT; i++)
            check_column(&fde, row.registers[i]);
    }
    assert_true(accepted > 10000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(follows_a_prologue),
        cmocka_unit_test(advances_by_every_width),
        cmocka_unit_test(knows_every_kind_of_column),
        cmocka_unit_test(restores_remembered_rows),
        cmocka_unit_test(returns_from_an_expression_to_the_last_offset),
        cmocka_unit_test(refuses_damaged_programs),
        cmocka_unit_test(stays_in_bounds_on_garbage),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
