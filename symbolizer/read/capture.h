/* Reads captures: the packets of a live connection, one after the other. */
#ifndef STIPPLE_CAPTURE_H
#define STIPPLE_CAPTURE_H

#include "read/reading.h"

bool capture_recognize(const char *head, size_t size);

/* Tells `reading->overlap` what the capture holds. */
void capture_survey(struct reading *reading, const struct input_file *input);

bool capture_read(struct reading *reading, const struct input_file *input, GError **error);

#endif
