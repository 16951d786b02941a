/* A ledger as bytes. A pack keeps them, so that the notes on several packs are those that their
 * inputs would get together. */
#ifndef STIPPLE_LEDGER_BYTES_H
#define STIPPLE_LEDGER_BYTES_H

#include "read/ledger.h"

GBytes *ledger_to_bytes(const struct ledger *ledger);

/* Any bytes will do. */
void ledger_add_bytes(struct ledger *ledger, GBytes *bytes);

#endif
