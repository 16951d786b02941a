/* Says what a profile misses, why, and what to do about it. A clean run gets no note. */
#ifndef STIPPLE_NOTES_H
#define STIPPLE_NOTES_H

#include "model/account.h"
#include "read/ledger.h"

void notes_write(struct account *account, const struct ledger *ledger);

#endif
