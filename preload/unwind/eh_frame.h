/* Finds the entry of .eh_frame that describes an address. Handler-safe. */
#ifndef STIPPLE_EH_FRAME_H
#define STIPPLE_EH_FRAME_H

#include "sys/image.h"
#include "unwind/cursor.h"

/* One function's entry (FDE), with what it inherits from its common entry (CIE). */
struct fde {
    uint64_t start, size; /* run-time addresses of the code */
    uint64_t code_factor, data_factor;
    uint64_t return_column;
    bool is_signal_frame;
    struct cursor common_program, program;
};

/* Searches the table at `eh_frame_hdr`, which may be NULL. Reads only the image's segments. */
bool eh_frame_find(const struct image *image, const uint8_t *eh_frame_hdr, uint64_t address,
                   struct fde *fde);

#endif
