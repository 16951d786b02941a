# shellcheck shell=bash
# The how-tos work word for word in an empty folder.
# shellcheck source=tests/system/lib.sh
. "$ROOT/tests/system/lib.sh"

# follow NAME: runs the page's sh blocks.
follow() {
    local steps
    steps=$(awk '/^```/ { inside = $0 == "```sh"; next } inside' "$ROOT/docs/howto/$1.md")
    PATH=$BUILD:$ROOT/scripts:$PATH assert_status 0 bash -eo pipefail -c "$steps"
}

test_find_a_hot_spot() {
    follow find-a-hot-spot
    assert_matches '^Callers of is_prime \(inlined\)' stdout
    assert_matches '% .* if \(n % d == 0\)' stdout
    assert_matches 'after: -.*beyond the noise' stdout
}

test_share_a_profile() {
    follow share-a-profile
    assert_matches '% .* gzip ' stdout
    assert_matches '</html>' profile.html
    assert_matches '^name,self_percent,' profile.csv
}

test_gate_ci() {
    follow gate-ci
    assert_matches '^status 1$' stdout
    assert_matches '\+.* hash ' stdout
}
