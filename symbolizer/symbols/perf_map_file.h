/* Finds /tmp/perf-PID.map. Anyone can write there, and the files outlive their processes. */
#ifndef STIPPLE_PERF_MAP_FILE_H
#define STIPPLE_PERF_MAP_FILE_H

#include "model/profile.h"
#include "symbols/search.h"

/* The text of the map that belongs to all of `processes`, which share a PID; or NULL. The error
 * is set only if a map is there but cannot be used, and then starts with its path. */
GBytes *perf_map_file_read(const GPtrArray *processes, const struct search *search, GError **error);

#endif
