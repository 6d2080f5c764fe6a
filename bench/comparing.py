"""Whether predictions come true, and what `nacre predict` and `nacre diff` cost."""

import functools
import json
import time
from collections.abc import Iterator

from analysis import USUAL_EVENTS, build
from harness import Bench, Figure

# Each program of changes.c, its ranks, and the percentage of `target` that goes.
CHANGES = [("imbalance", 2, 50), ("off-path", 2, 100), ("halo", 2, 100), ("pipeline", 2, 70),
           ("one-sided", 2, 50), ("team", 0, 100), ("threads", 0, 30)]
MOST_ERROR_PERCENT = 5


def predictions(bench: Bench) -> Iterator[Figure]:
    program = bench.compile("mpicc.mpich", "changes.c", "-fopenmp", "-pthread")

    def predict(name: str, ranks: int, left: float, percent: int) -> tuple[float, float]:
        launcher = ["mpirun.mpich", "-bind-to", "core", "-n", ranks] if ranks else []
        bench.run(bench.nacre, "record", "-o", bench.fresh("run"), *launcher, program, name, left)
        code = f"target={percent}" if percent else "main=0"
        answer = json.loads(bench.run(bench.nacre, "predict", "run", "--json", "--faster", code))
        return answer["measured_seconds"], answer["predicted_seconds"]

    for name, ranks, percent in CHANGES:
        # The shortest run of each is the one that the scheduler disturbed least.
        whole, changed = bench.in_turns(
            functools.partial(predict, name, ranks, 1, percent),
            functools.partial(predict, name, ranks, 1 - percent / 100, 0))
        (before, predicted), (real, _) = min(whole), min(changed)
        yield Figure(f"Predicted: {name}, from {before:.2f} s", "s", predicted, "real", real)
        yield Figure("  its error", "%", abs(100 * (predicted / real - 1)), most=MOST_ERROR_PERCENT)


def costs(bench: Bench) -> Iterator[Figure]:
    def milliseconds(*arguments: str) -> float:
        start = time.perf_counter()
        bench.run(bench.nacre, *arguments)
        return 1e3 * (time.perf_counter() - start)

    commands = [("report", "trace"), ("predict", "trace", "--without", "function_4"),
                ("diff", "trace", "trace")]
    for events in (USUAL_EVENTS // 1000, USUAL_EVENTS):
        bench.run(build(bench, "make_trace.c"), bench.fresh("trace"), "halo", 64, events)
        report, *others = bench.in_turns(
            *(functools.partial(milliseconds, *command) for command in commands))
        for command, times in zip(commands[1:], others):
            yield Figure(f"{command[0].capitalize()}: 64 ranks, {events:,} events", "ms",
                         min(times), "report", min(report), most_ratio=2)
