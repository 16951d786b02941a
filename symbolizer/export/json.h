/* Untrusted names in the JSON formats. */
#ifndef STIPPLE_EXPORT_JSON_H
#define STIPPLE_EXPORT_JSON_H

#include <jansson.h>

#include "model/escape.h"

static inline json_t *json_escaped(const char *text)
{
    g_autofree char *escaped = escape_text(text ? text : "");
    return json_string(escaped);
}

#endif
