/* Tells the user how to get the symbols that a profile lacks. */
#ifndef STIPPLE_STRIPPED_NOTE_H
#define STIPPLE_STRIPPED_NOTE_H

#include "model/profile.h"

/* Adds one note if unnamed code in `modules`, a set, holds a noticeable share of the profile. */
void stripped_note_add(struct profile *profile, GHashTable *modules);

#endif
