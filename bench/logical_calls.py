"""Prints what an mpi4py call takes, some Python frames deep. Usage: logical_calls.py DEPTH"""

import sys
import time

from mpi4py import MPI

CALLS, ROUNDS = 20000, 9


def one_round(depth: int) -> float:
    if depth > 2:  # the module and the innermost function count too
        return one_round(depth - 1)
    barrier = MPI.COMM_WORLD.Barrier
    start = time.perf_counter()
    for _ in range(CALLS):
        barrier()
    return (time.perf_counter() - start) / CALLS * 1e9


least = float("inf")
for _ in range(ROUNDS):
    least = min(least, one_round(int(sys.argv[1])))
print("result", CALLS, least)
