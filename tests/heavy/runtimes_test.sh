# shellcheck shell=bash
# Language runtimes, which bring their own signal handlers, stacks and generated code.
# shellcheck source=tests/heavy/lib.sh
. "$ROOT/tests/heavy/lib.sh"

test_python_multiprocessing_on_each_clock() {
    assert_unchanged_and_covered /usr/bin/python3 -I "$PROGRAMS/pools.py"
    assert_between 7 "$(reported .processes)" 20 processes
    assert_share 95 "$WHOLE" 100
}

test_node_on_each_clock() {
    assert_unchanged_and_covered node "$PROGRAMS/workers.js"
    assert_share 90 "$WHOLE" 100
}

test_java_on_each_clock() {
    javac -d . "$PROGRAMS/Threads.java"
    assert_unchanged_and_covered java -cp . Threads
    rm -r profile
    profile java -XX:+PreserveFramePointer -cp . Threads >/dev/null
    assert_share 85 "$WHOLE" 100
}

test_rust_on_each_clock() {
    rustc -O "$PROGRAMS/threads.rs"
    assert_unchanged_and_covered ./threads
    assert_share 90 "$WHOLE.*threads::collatz" 100
}

test_cgo_on_each_clock() {
    GOCACHE=$SCRATCH/go-cache CGO_ENABLED=1 go build -o mixed "$PROGRAMS/mixed.go"
    assert_unchanged_and_covered ./mixed
    assert_share 20 '^main\..*main\.work;.*churn_in_c$' 80
    assert_share 20 '^main\..*main\.work;main\.churnInGo$' 80
}
