/* Spends equal time in two sections of code, which a test links into separate segments. */
#include "host.h"

static KEPT void in_text(void)
{
    spin(400);
}

static KEPT __attribute__((section(".far"))) void in_far(void)
{
    spin(400);
}

int main(void)
{
    in_text();
    in_far();
    return 0;
}
