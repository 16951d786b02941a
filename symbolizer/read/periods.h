/* What a reading of a period needs beyond the recordings' own logs. */
#ifndef STIPPLE_PERIODS_H
#define STIPPLE_PERIODS_H

#include "read/reading.h"

/* The samples from index `first` on were read whole, from a file that has no log. */
void periods_add_uncut(struct reading *reading, guint first);

/* Cuts those to the period, by their moments, and makes the account that of the period. */
void periods_settle(struct reading *reading);

#endif
