# shellcheck shell=bash disable=SC2016
# stipple top in a real terminal.
# shellcheck source=tests/system/top_lib.sh
. "$ROOT/tests/system/top_lib.sh"

terminal() { tmux -u -f /dev/null -S ./socket "$@"; }
press() { terminal send-keys "$@"; }

look() { terminal capture-pane -p "$@" >screen; }
shows() { look && assert_matches "$1" screen; }
lacks() { look && assert_lacks "$1" screen; }
await() { eventually shows "$1"; }
await_no() { eventually lacks "$1"; }
is_taken() { [[ $(terminal display-message -p '#{alternate_on}') == 1 ]]; }

# open_top ARGUMENT...: leaves its PID in ./pid, and at its end its status in ./status.
open_top() {
    cat >session <<'END'
trap : INT
stty -g >modes-before
sh -c 'echo $$ >pid; exec "$@"' - "$STIPPLE" top --interval 200ms --no-inlines "$@"
status=$?
stty -g >modes-after
echo $status >status
sleep 120
END
    terminal new-session -d -x 110 -y 30 bash session "$@"
    trap 'terminal kill-server; stop_host' EXIT
}

watch_host() {
    start_host "$@"
    open_top profile
    await ' grind '
}

# assert_ends_with STATUS, and the terminal is as it was.
assert_ends_with() {
    eventually test -s status
    assert_equal "$(cat status)" "$1"
    cmp modes-before modes-after
    eventually is_given_back
}

is_given_back() { assert_equal "$(terminal display-message -p '#{alternate_on} #{cursor_flag}')" "0 1"; }

test_filter_callers_and_back() {
    watch_host
    press / G R I Enter
    await "1 function matching 'GRI'"
    lacks polish
    press Enter
    await 'callers of grind'
    await '% .* manage '
    press Left
    await "matching 'GRI'"
    press Escape
    await ' polish '
    press q
    assert_ends_with 0
}

test_sort_threads_and_help() {
    watch_host
    press s
    await 'functions by total'
    press s t
    await 'threads by name'
    await '% .* assistant '
    press Down Enter
    await 'Filtered to thread'
    await ' grind '
    lacks polish
    press '?'
    await 'pause or resume'
    press x w
    await 'No waiting time'
}

test_pause_stops_sampling_and_freeze_the_display() {
    watch_host
    press f
    await FROZEN
    mv screen frozen
    sleep 1.5
    look
    cmp frozen screen
    press f p
    await PAUSED
    await_no ' grind '
    press p
    await ' grind '
    press p
    await PAUSED
    press q
    assert_ends_with 0
    await 'still paused'
}

test_follows_the_size() {
    watch_host
    terminal resize-window -x 30 -y 8
    await '^ *self +total +function$'
    await '% +grind$'
    terminal resize-window -x 2 -y 2
    press Down End
    sleep 0.5
    terminal resize-window -x 110 -y 30
    press Home
    await ' grind +top_busy'
}

test_names_send_no_escape_sequences() {
    watch_host $'\033]2;owned\a'
    press t
    await '\\x1b\]2;owned\\x07'
    [[ $(terminal display-message -p '#{pane_title}') != owned ]]
}

has_colour() { look -e && grep -q $'\033\\[33m' screen; }

test_has_colour() {
    unset NO_COLOR
    watch_host
    press f
    eventually has_colour
}

test_no_color_is_honoured() {
    export NO_COLOR=1
    watch_host
    press f
    await FROZEN
    if has_colour; then fail "there is colour"; fi
}

test_control_c_restores_the_terminal() {
    watch_host
    press C-c
    assert_ends_with 130
}

test_a_signal_restores_the_terminal() {
    watch_host
    kill -TERM "$(cat pid)"
    assert_ends_with 143
}

test_a_password_can_be_typed_and_a_dead_peer_is_told() {
    start_host
    open_top --via 'printf Password: >/dev/tty; read -r word </dev/tty; echo "$word" >typed
                    echo $$ >peer; exec "$STIPPLE" serve profile'
    await Password:
    if is_taken; then fail "the terminal was taken early"; fi
    press secret Enter
    await ' grind '
    is_taken
    assert_equal "$(cat typed)" secret
    kill -KILL "$(cat peer)"
    assert_ends_with 1
    await '^stipple: '
}

test_says_when_the_program_ends() {
    watch_host
    stop_host
    await 'The program has ended'
    shows ' grind '
    press q
    assert_ends_with 0
}
