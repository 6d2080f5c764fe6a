"""What each format of `nacre export` costs, beside the analysis."""

import dataclasses
import functools
import time
from collections.abc import Iterator

from analysis import USUAL_EVENTS, build
from harness import Bench, Figure

FORMATS = ["otf2", "perfetto", "cube", "pprof", "folded"]
MOST_REPEATS = 3  # a round of the large trace takes several seconds


def compare(bench: Bench, ranks: int, events: int) -> Iterator[Figure]:
    def milliseconds(*arguments: str) -> float:
        bench.fresh("exported").mkdir()
        start = time.perf_counter()
        bench.run(bench.nacre, *arguments, "trace")
        return 1e3 * (time.perf_counter() - start)

    bench.run(build(bench, "make_trace.c"), bench.fresh("trace"), "halo", ranks, events)
    commands = [("report",),
                *(("export", "--format", name, "-o", "exported/run") for name in FORMATS)]
    brief = dataclasses.replace(bench, repeats=min(bench.repeats, MOST_REPEATS))
    report, *exports = brief.in_turns(
        *(functools.partial(milliseconds, *command) for command in commands))
    for name, times in zip(FORMATS, exports):
        yield Figure(f"Export {name}: {ranks} ranks, {events:,} events", "ms", min(times), "report",
                     min(report), most_ratio=2)


def small_and_large(bench: Bench) -> Iterator[Figure]:
    yield from compare(bench, 4, USUAL_EVENTS // 1000)
    yield from compare(bench, 64, USUAL_EVENTS)


def two_ranks(bench: Bench) -> Iterator[Figure]:
    yield from compare(bench, 2, USUAL_EVENTS)
