/* Build with: -fomit-frame-pointer */
#include "waiting.h"
