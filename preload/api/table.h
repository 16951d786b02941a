/* What stands behind stipple.h. */
#ifndef STIPPLE_API_TABLE_H
#define STIPPLE_API_TABLE_H

#include "stipple.h"

/* Its functions work, or do nothing, whether or not the process is sampled. */
extern const struct stipple_table_1 table_1;

#endif
