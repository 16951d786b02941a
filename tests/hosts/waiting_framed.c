/* Build with: -fno-omit-frame-pointer */
#include "waiting.h"
