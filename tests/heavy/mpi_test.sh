# shellcheck shell=bash
# A job of four ranks under Open MPI, on this machine alone.
# shellcheck source=tests/heavy/lib.sh
. "$ROOT/tests/heavy/lib.sh"

under=()

build_imbalance() {
    mpicc -O2 -g -I"$ROOT/tests/hosts" -xc - -o imbalance <<'END'
/* Every rank computes for 200 ms in `even`. In `uneven`, rank 2 takes 800 ms and the others 200. */
#include <mpi.h>

#include "host.h"

static KEPT void even(void)
{
    spin(200);
}

static KEPT void uneven(int rank)
{
    spin(rank == 2 ? 800 : 200);
}

int main(int argc, char **argv)
{
    int rank, sum;
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    even();
    uneven(rank);
    MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    if (rank == 0)
        printf("%d\n", sum);
    return MPI_Finalize();
}
END
}

# launch ARGUMENT...: of mpirun, up to the program. `under` holds a command to start mpirun with.
launch() {
    build_imbalance
    assert_status 0 "${under[@]}" mpirun --allow-run-as-root --oversubscribe -H localhost:4 -n 4 \
        --bind-to none --mca pml ob1 --mca btl self,vader --mca oob_tcp_if_include lo \
        --mca mpi_yield_when_idle 1 "$@" ./imbalance
    assert_equal "$(cat stdout)" 6
}

# assert_imbalance PROFILE
assert_imbalance() {
    local least mean most rank
    reported '.rows[] | select(.name == "uneven") | .ranks.total |
        [.least_seconds, .mean_seconds, .most_seconds, .most_rank] | @tsv' "$1" >figures
    read -r least mean most rank <figures
    assert_equal "$(reported .ranks "$1") $rank" '4 2'
    assert_between 0.12 "$least" 0.28
    assert_between 0.28 "$mean" 0.42
    assert_between 0.68 "$most" 0.92
}

test_mpi_with_the_library() {
    launch -x LD_PRELOAD="$LIBRARY" -x STIPPLE_OUT=profile
    assert_lacks . stderr
    assert_imbalance profile
}

test_mpi_with_run() {
    launch "$STIPPLE" run
    local folders=(stipple.*)
    assert_equal "${#folders[@]} $(wc -l <stderr)" '1 1'
    assert_imbalance "${folders[0]}"
}

test_mpi_with_a_folder_for_each_rank() {
    launch "$STIPPLE" run -o 'profile/%h/%r'
    stipple pack -o low profile/*/[01]
    stipple pack -o high profile/*/[23]
    stipple pack -o all high low
    assert_imbalance all
}

test_mpi_inside_run() {
    under=(stipple run -o profile --)
    launch
    assert_matches 'least +mean +most' stderr
    assert_imbalance profile
}
