# shellcheck shell=bash
# A comparison's page, where functions cannot be paired by name.
# shellcheck source=tests/system/files.sh
. "$ROOT/tests/system/files.sh"

# profile_build FOLDER FLAG...
profile_build() {
    mkdir "$1"
    gcc -O1 -fno-inline "${@:2}" -xc - -o "$1/app" <<END
#include <time.h>
static void spin(void) { for (volatile int i = 0; i < 1000000; i++) {} }
int main(void) { while (clock() < LENGTH) spin(); }
END
    STIPPLE_OUT=$1.profile profile "$1/app"
}

test_browser_names_lumped_code_as_diff_does() {
    profile_build named -DLENGTH=100000
    profile_build stripped -DLENGTH=100001 -s
    profile_build rebuilt -DLENGTH=100002 -s
    stipple html --base stripped.profile rebuilt.profile
    node "$ROOT/tests/heavy/browser/lump.mjs" '[unnamed code]'
    stipple html --base stripped.profile named.profile
    node "$ROOT/tests/heavy/browser/lump.mjs" '[whole module]'
}
