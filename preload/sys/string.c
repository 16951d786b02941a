/* The library's private string functions. Those of the host may be a sanitizer's, which take
 * locks and check memory that is not theirs to judge. */
#include <stddef.h>

#include "sys/sys.h"

/* Keeps the compiler from turning a loop back into a call to the function that holds it. */
#define OPAQUE(value) __asm__("" : "+r"(value))

INTERNAL void *memcpy(void *restrict to, const void *restrict from, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        OPAQUE(i);
        ((char *)to)[i] = ((const char *)from)[i];
    }
    return to;
}

INTERNAL void *memset(void *to, int byte, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        OPAQUE(i);
        ((char *)to)[i] = (char)byte;
    }
    return to;
}

INTERNAL int memcmp(const void *left, const void *right, size_t size)
{
    const unsigned char *a = left, *b = right;
    for (size_t i = 0; i < size; i++)
        if (a[i] != b[i])
            return a[i] - b[i];
    return 0;
}

INTERNAL size_t strlen(const char *text)
{
    size_t length = 0;
    for (; text[length]; length++)
        OPAQUE(length);
    return length;
}

INTERNAL int strcmp(const char *left, const char *right)
{
    while (*left && *left == *right)
        left++, right++;
    return (unsigned char)*left - (unsigned char)*right;
}
