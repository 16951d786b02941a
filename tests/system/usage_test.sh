# shellcheck shell=bash
# shellcheck source=tests/system/lib.sh
. "$ROOT/tests/system/lib.sh"

# refused REGEX ARGUMENT...: wrong usage, explained in one line on stderr.
refused() {
    assert_status 2 stipple "${@:2}"
    assert_matches "$1" stderr
    assert_equal "$(wc -l <stderr) $(wc -c <stdout)" "1 0"
}

test_version() {
    assert_equal "$(stipple --version)" "stipple 0.1.0"
}

test_every_command_has_help_with_an_example() {
    local command commands
    commands=$(stipple --help | awk '/^Commands:/ { on = 1; next } !NF { on = 0 } on { print $1 }')
    assert_matches '^report$' <(echo "$commands")
    for command in $commands; do
        assert_status 0 stipple "$command" --help
        assert_matches '^Examples?:' stdout
        assert_equal "$(stipple help "$command")" "$(cat stdout)"
    done
}

test_no_command_is_wrong_usage() {
    assert_status 2 stipple
    assert_matches '^Usage:' stderr
}

test_typos_suggest_what_is_near() {
    refused 'did you mean report\?' reprot
    refused 'did you mean export\?' help exprt
    refused 'did you mean --version\?' --verison
    refused 'did you mean --json\?' report --jsno
    refused 'did you mean --limit\?' report --limt=3
    refused 'did you mean --full-names\?' report --full
    refused 'did you mean thread\?' report --by threads
    refused 'did you mean folded\?' export --format fold
}

test_bad_values_say_what_is_accepted() {
    refused 'expected .*report' frobnicate
    refused 'expected function, .*module' report --by colour
    refused 'missing argument for --by' report --by
    refused 'number of rows' report --limit -1
    refused 'needs a --format: .*csv' export
    refused 'power of two' export --format csv --granularity 48
    refused 'leave out --granularity' export --format folded --granularity 16
}

test_messages_escape_what_was_typed() {
    refused '\\x1b\[2J' $'\e[2J'
}
