# shellcheck shell=bash
# The page in Chromium. Each test makes a page, and browser/ has the checks that it runs on it.
# shellcheck source=tests/system/files.sh
. "$ROOT/tests/system/files.sh"

# browse CHECK [OPTION...]: on the page of ./profile, unless there are options.
browse() {
    (($# > 1)) || set -- "$1" profile
    stipple html "${@:2}"
    node "$ROOT/tests/heavy/browser/check.mjs" "$1"
}

browse_split() {
    profile "$HOSTS/shares" functions
    browse "$1"
}

test_browser_shares_agree_with_the_report() { browse_split shares; }
test_browser_flame_graph_zooms_searches_and_inverts() { browse_split flame; }
test_browser_table_sorts_and_shows_callers() { browse_split table; }
test_browser_source_lines_have_their_shares() { browse_split source; }
test_browser_timeline_narrows_every_view() { browse_split timeline; }
test_browser_heat_map_agrees_with_the_histogram() { browse_split addresses; }
test_browser_fragment_keeps_the_view() { browse_split fragment; }
test_browser_keyboard() { browse_split keyboard; }
test_browser_themes() { browse_split themes; }

test_browser_compares_with_a_base() {
    STIPPLE_OUT=before profile "$HOSTS/shares" functions
    profile "$HOSTS/shares" callers
    browse base --base before profile
}

test_browser_keeps_names_as_text() {
    export NAME='</script><img src=x onerror=alert(1)>' THREAD='</script><img/>'
    mkdir -p "./$NAME"
    cat >"./$NAME/app.c" <<END
#include <pthread.h>
#include <sys/prctl.h>
#include <time.h>
void *work(void *name)
{
    prctl(PR_SET_NAME, name); /* $NAME */
    for (clock_t end = clock() + 150000; clock() < end;)
        for (volatile int i = 0; i < 1000000; i++) {}
    return 0;
}
int main(void)
{
    pthread_t thread;
    return pthread_create(&thread, 0, work, "$THREAD") || pthread_join(thread, 0) || work("main");
}
END
    gcc -g -S "./$NAME/app.c" -o - | sed "s|\"work\"|\"$NAME\"|" | gcc -xassembler - -o plain
    objcopy --redefine-sym "work=$NAME" plain app
    profile ./app "$NAME"
    browse hostile --full-names profile
    browse policy
}

test_browser_takes_an_empty_profile() {
    echo Address,Count >empty.csv
    browse empty --binary "$HOSTS/shares" empty.csv
}

test_browser_takes_a_bare_histogram() {
    printf 'Address,Count\n%s,75\n%s,25\n' \
        "$(symbol_at half "$HOSTS/shares")" "$(symbol_at fifth "$HOSTS/shares")" >bare.csv
    browse histogram --binary "$HOSTS/shares" bare.csv
}

test_browser_takes_deep_stacks() {
    STIPPLE_DEPTH=4000 profile "$HOSTS/shares" deep 3900
    browse deep
}
