#include "unwind/expression.h"

/* DW_OP_* */
enum {
    OP_DEREF = 0x06,
    OP_CONST_1U = 0x08,
    OP_CONST_1S,
    OP_CONST_2U,
    OP_CONST_2S,
    OP_CONST_4U,
    OP_CONST_4S,
    OP_CONST_8U,
    OP_CONST_8S,
    OP_CONST_U,
    OP_CONST_S,
    OP_DUP,
    OP_DROP,
    OP_OVER,
    OP_PICK,
    OP_SWAP,
    OP_AND = 0x1a,
    OP_MINUS = 0x1c,
    OP_MUL = 0x1e,
    OP_NEG,
    OP_NOT,
    OP_OR,
    OP_PLUS,
    OP_PLUS_CONST,
    OP_SHL,
    OP_SHR,
    OP_SHRA,
    OP_XOR,
    OP_BRANCH,
    OP_EQ,
    OP_GE,
    OP_GT,
    OP_LE,
    OP_LT,
    OP_NE,
    OP_SKIP,
    OP_LITERAL_0 = 0x30,
    OP_LITERAL_31 = 0x4f,
    OP_BASE_REGISTER_0 = 0x70,
    OP_BASE_REGISTER_31 = 0x8f,
    OP_BASE_REGISTER_X = 0x92,
    OP_NOP = 0x96,
};

#define MOST_STEPS 256

struct machine {
    struct cursor code; /* its `has_failed` stands for the whole machine */
    const uint8_t *start;
    const struct cpu_registers *registers;
    struct memory *memory;
    uint64_t stack[16];
    unsigned height;
};

static uint64_t fail(struct machine *machine)
{
    machine->code.has_failed = true;
    return 0;
}

static uint64_t peek(struct machine *machine, unsigned depth)
{
    return depth < machine->height ? machine->stack[machine->height - 1 - depth] : fail(machine);
}

static uint64_t pop(struct machine *machine)
{
    return machine->height ? machine->stack[--machine->height] : fail(machine);
}

static void push(struct machine *machine, uint64_t value)
{
    if (machine->height < COUNT_OF(machine->stack))
        machine->stack[machine->height++] = value;
    else
        fail(machine);
}

static uint64_t register_plus_offset(struct machine *machine, uint64_t number)
{
    if (number >= CPU_REGISTER_COUNT || !(machine->registers->known & CPU_REGISTER(number)))
        return fail(machine);
    return machine->registers->value[number] + cursor_sleb(&machine->code);
}

static void jump_if(struct machine *machine, bool is_taken)
{
    int64_t distance = cursor_signed(&machine->code, 2);
    if (distance < machine->start - machine->code.at ||
        distance > machine->code.end - machine->code.at)
        fail(machine);
    else if (is_taken)
        machine->code.at += distance;
}

static uint64_t combine(struct machine *machine, uint8_t operation)
{
    uint64_t b = pop(machine), a = pop(machine);
    switch (operation) {
    case OP_AND:
        return a & b;
    case OP_OR:
        return a | b;
    case OP_XOR:
        return a ^ b;
    case OP_PLUS:
        return a + b;
    case OP_MINUS:
        return a - b;
    case OP_MUL:
        return a * b;
    case OP_SHL:
        return b < 64 ? a << b : 0;
    case OP_SHR:
        return b < 64 ? a >> b : 0;
    case OP_SHRA:
        return (uint64_t)((int64_t)a >> min_of(b, 63));
    case OP_EQ:
        return a == b;
    case OP_NE:
        return a != b;
    case OP_GE:
        return (int64_t)a >= (int64_t)b;
    case OP_GT:
        return (int64_t)a > (int64_t)b;
    case OP_LE:
        return (int64_t)a <= (int64_t)b;
    case OP_LT:
        return (int64_t)a < (int64_t)b;
    case OP_SWAP:
        push(machine, b);
        return a;
    default:
        return fail(machine);
    }
}

/* The value that `operation` pushes. */
static uint64_t produce(struct machine *machine, uint8_t operation)
{
    struct cursor *code = &machine->code;
    uint64_t word;
    switch (operation) {
    case OP_LITERAL_0 ... OP_LITERAL_31:
        return operation - (unsigned)OP_LITERAL_0;
    case OP_BASE_REGISTER_0 ... OP_BASE_REGISTER_31:
        return register_plus_offset(machine, operation - (unsigned)OP_BASE_REGISTER_0);
    case OP_BASE_REGISTER_X:
        return register_plus_offset(machine, cursor_uleb(code));
    case OP_DEREF:
        return memory_read(machine->memory, pop(machine), &word) ? word : fail(machine);
    case OP_CONST_1U:
        return cursor_unsigned(code, 1);
    case OP_CONST_1S:
        return (uint64_t)cursor_signed(code, 1);
    case OP_CONST_2U:
        return cursor_unsigned(code, 2);
    case OP_CONST_2S:
        return (uint64_t)cursor_signed(code, 2);
    case OP_CONST_4U:
        return cursor_unsigned(code, 4);
    case OP_CONST_4S:
        return (uint64_t)cursor_signed(code, 4);
    case OP_CONST_8U:
    case OP_CONST_8S:
        return cursor_unsigned(code, 8);
    case OP_CONST_U:
    case OP_CONST_S:
        return cursor_leb(code, operation == OP_CONST_S);
    case OP_DUP:
        return peek(machine, 0);
    case OP_OVER:
        return peek(machine, 1);
    case OP_PICK:
        return peek(machine, cursor_byte(code));
    case OP_NEG:
        return -pop(machine);
    case OP_NOT:
        return ~pop(machine);
    case OP_PLUS_CONST:
        word = pop(machine);
        return word + cursor_uleb(code);
    default:
        return combine(machine, operation);
    }
}

bool expression_evaluate(struct cursor code, const struct cpu_registers *registers,
                         struct memory *memory, uint64_t *value)
{
    struct machine machine = {code, code.at, registers, memory, {*value}, 1};
    for (unsigned steps = 0; machine.code.at < code.end; steps++) {
        if (steps == MOST_STEPS || machine.code.has_failed)
            return false;
        uint8_t operation = cursor_byte(&machine.code);
        if (operation == OP_DROP)
            pop(&machine);
        else if (operation == OP_SKIP || operation == OP_BRANCH)
            jump_if(&machine, operation == OP_SKIP || pop(&machine));
        else if (operation != OP_NOP)
            push(&machine, produce(&machine, operation));
    }
    *value = pop(&machine);
    return !machine.code.has_failed;
}
