#include "model/account.h"

void account_note(struct account *account, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *note = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    if (g_ptr_array_find_with_equal_func(account->notes, note, g_str_equal, NULL))
        g_free(note);
    else
        g_ptr_array_add(account->notes, note);
}
