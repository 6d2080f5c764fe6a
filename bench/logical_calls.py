"""Prints what an mpi4py call takes, some Python frames deep. Usage: logical_calls.py DEPTH"""

import functools
import sys
import time
from collections.abc import Callable

from mpi4py import MPI

CALLS, ROUNDS = 2000, 90  # rounds so short that some are never preempted


def one_round() -> float:
    barrier = MPI.COMM_WORLD.Barrier
    start = time.perf_counter()
    for _ in range(CALLS):
        barrier()
    return (time.perf_counter() - start) / CALLS * 1e9


def wrap(inner: Callable[[], float], level: int) -> Callable[[], float]:
    """Each level has code of its own, of a usual size: recursion would cost the recorder less."""
    name = f"compute_level_{level}"
    names = {"inner": inner}
    exec(compile(f"def {name}():\n" + " x = len([1, 2]) + 1\n" * 8 + " return inner()",
                 __file__, "exec"), names)
    return names[name]


# The module and the innermost function count too.
outermost = functools.reduce(wrap, range(int(sys.argv[1]) - 2), one_round)
least = float("inf")
for _ in range(ROUNDS):
    least = min(least, outermost())
print("result", CALLS, least)
