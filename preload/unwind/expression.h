/* Evaluates the DWARF expressions that unwind tables use, in bounded time. Handler-safe. */
#ifndef STIPPLE_EXPRESSION_H
#define STIPPLE_EXPRESSION_H

#include "unwind/cursor.h"
#include "unwind/memory.h"

/* Starts with `*value` on the stack, and leaves the result there. False if the expression is
 * damaged, or needs an unknown register or unreadable memory. */
bool expression_evaluate(struct cursor code, const struct cpu_registers *registers,
                         struct memory *memory, uint64_t *value);

#endif
