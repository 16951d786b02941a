"""A pool of workers by each way that multiprocessing can start one."""
import multiprocessing
import multiprocessing.forkserver


def churn(seed):
    return sum(i * seed % 7 for i in range(1_000_000))


if __name__ == "__main__":
    for method in "fork", "spawn", "forkserver":
        with multiprocessing.get_context(method).Pool(2) as pool:
            print(method, pool.map(churn, range(6)))
    # Only children that were waited for count in the shell's figure of CPU time.
    multiprocessing.forkserver._forkserver._stop()
    multiprocessing.resource_tracker._resource_tracker._stop()
