"""What recording adds to locks, threads and I/O, and to a build."""

import os
from collections.abc import Iterator
from typing import Optional

from harness import SOURCES, Bench, Figure, Unavailable, timed
from recording import least_ns, numbers
from slowdowns import median_of_pairs

CALLS: dict[str, tuple[str, Optional[float]]] = {
    "mutex": ("a free mutex, one thread", 5),
    "mutex-threaded": ("a free mutex, several threads", 5),
    "thread": ("a thread's start and join", 25_000),
    "write": ("a write of 16 bytes", None),
    "fwrite": ("a buffered fwrite", None),
}


def one_call(bench: Bench, program: object, name: str) -> Figure:
    core = ["taskset", "-c", min(os.sched_getaffinity(0))]
    plain, ours = map(least_ns, bench.in_turns(
        lambda: bench.run(*core, program, name),
        lambda: bench.run(*core, bench.nacre, "record", "-o", bench.fresh("run"), program, name)))
    what, most = CALLS[name]
    return Figure(f"Added to {what}", "ns", ours - plain, "unmeasured", plain, most=most)


def calls(bench: Bench) -> Iterator[Figure]:
    program = bench.compile("cc", "posix_calls.c", "-pthread")
    for name in CALLS:
        yield one_call(bench, program, name)


def build(bench: Bench) -> Iterator[Figure]:
    """`make -j2` of this repository by itself, and the cost of saving symbols and the verdict."""
    tree = bench.folder / "tree"
    bench.run("cmake", "-S", SOURCES.parent, "-B", tree, "-G", "Unix Makefiles")
    make = timed("make", "-j2", "-C", tree)

    def trial(command: list[object]) -> tuple[str, list[bytes]]:
        bench.run("make", "-C", tree, "clean")
        return bench.run(*command), [path.read_bytes() for path in sorted(tree.rglob("*.o"))]

    def cpu_seconds(name: str, trial: tuple[str, list[bytes]]) -> float:
        return sum(numbers(rf"^{name} ([\d.]+) ([\d.]+) ", trial[0]))

    plain, ours = bench.in_turns(
        lambda: trial(make),
        lambda: trial(timed(bench.nacre, "record", "-o", bench.fresh("run"), *make)))
    if plain[0][1] != ours[0][1]:
        raise Unavailable("the recorded build made other files")
    more = [100 * (cpu_seconds("make", measured) / cpu_seconds("make", bare) - 1)
            for bare, measured in zip(plain, ours)]
    yield from median_of_pairs("make -j2, more CPU time", more, most=2)
    yield Figure("make -j2, CPU time of `record` itself", "s",
                 min(cpu_seconds("nacre", each) - cpu_seconds("make", each) for each in ours))
