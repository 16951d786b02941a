#include "commands/limit.h"

#include "model/error.h"
#include "preload/host/settings.h"

bool limit_parse(const char *text, guint *limit, GError **error)
{
    uint64_t number;
    if (!settings_parse_number(text, &number))
        return FAIL_USAGE(error, "bad --limit '%s'; expected a number of rows, or 0 for all", text);
    *limit = (guint)MIN(number, G_MAXUINT);
    return true;
}
