/* Reads packs: whole profiles, and the names that `stipple run` stores. */
#ifndef STIPPLE_PACKS_H
#define STIPPLE_PACKS_H

#include "read/reading.h"

bool packs_recognize(const char *head, size_t size);
bool packs_recognize_names(const char *head, size_t size);

/* Tells `reading->overlap` what the pack holds. */
void packs_survey(struct reading *reading, const struct input_file *input);

bool packs_read(struct reading *reading, const struct input_file *input, GError **error);

/* The error for VERDICT_CLASHES. */
bool packs_refuse_clash(const struct input_file *input, GError **error);

/* Adds to `reading->names` only. */
bool packs_read_names(struct reading *reading, const struct input_file *input, GError **error);

/* Gives `location` the name of `stored`, which is another profile's. */
void packs_adopt_name(struct profile *profile, struct location *location,
                      const struct location *stored);

/* Gives each location of `profile` its name in `names`, if that is of a higher grade. */
void packs_adopt_names(struct profile *profile, struct profile *names);

#endif
