/* Where functions begin and end according to .eh_frame, which survives stripping. */
#ifndef STIPPLE_UNWIND_RANGES_H
#define STIPPLE_UNWIND_RANGES_H

#include "elf/elf_file.h"

/* Sealed spans, one for each FDE. There are none if `file` is NULL. */
GArray *unwind_ranges_read(const struct elf_file *file);

#endif
