"""What recording adds to locks, threads and I/O, and to a build."""

import os
import resource
from collections.abc import Iterator
from typing import Optional

from harness import SOURCES, Bench, Figure, Unavailable
from recording import least_ns

CALLS: dict[str, tuple[str, Optional[float]]] = {
    "mutex": ("a free mutex, one thread", 5),
    "mutex-threaded": ("a free mutex, several threads", 5),
    "thread": ("a thread's start and join", 25_000),
    "write": ("a write of 16 bytes", None),
    "fwrite": ("a buffered fwrite", None),
}
BUILT = "nacre_base"  # a part of this repository that takes a second or two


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
    """CPU time of `make -j2`, with the saving of symbols and the verdict."""
    tree = bench.folder / "tree"
    bench.run("cmake", "-S", SOURCES.parent, "-B", tree, "-G", "Unix Makefiles")

    def make(*recorder: object) -> tuple[float, list[bytes]]:
        bench.run("make", "-C", tree, "clean")
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        bench.run(*recorder, "make", "-j2", "-C", tree, BUILT)
        seconds = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
        return seconds, [path.read_bytes() for path in sorted(tree.rglob("*.o"))]

    plain, ours = bench.in_turns(
        make, lambda: make(bench.nacre, "record", "-o", bench.fresh("run")))
    if plain[0][1] != ours[0][1]:
        raise Unavailable("the recorded build made other files")
    yield Figure("make -j2, more CPU time by", "%", 100 * (min(ours)[0] / min(plain)[0] - 1),
                 most=2)
