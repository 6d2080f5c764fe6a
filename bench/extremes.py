"""Runs that are large in one way each, beside a tenth of their size.

Time and memory are to grow in proportion, so a ratio should not be much above 10.
"""

import os
from collections.abc import Callable, Iterator, Sequence

from analysis import build
from harness import Bench, Figure, bytes_under

MOST_GROWTH = 15  # a tenth fits the caches better

REPORT = {"report": ["report", "run"]}
COMMANDS = {
    **REPORT,
    "report --html": ["report", "run", "--html", "page.html"],
    "export, perfetto": ["export", "run", "--format", "perfetto", "-o", "run.pftrace"],
    "export, cube": ["export", "run", "--format", "cube", "-o", "run.cubex"],
    "diff": ["diff", "run", "run"],
    "predict": ["predict", "run", "--faster", "main=50"],
}
CROWDED_MPI = ["mpirun.openmpi", "--oversubscribe", "--bind-to", "none",
               "--mca", "mpi_yield_when_idle", "1", "-n"]

Costs = dict[tuple[str, str], float]  # by what and unit


def costs_of(bench: Bench, what: str, *arguments: object) -> Costs:
    """The CPU time of a command and its children, and the peak memory of the largest."""
    usage = bench.usage(bench.nacre, *arguments)
    return {(f"{what}: CPU", "ms"): 1e3 * usage.cpu_seconds,
            (f"{what}: memory", "MB"): usage.megabytes}


def trial_count(what: str) -> int:
    """In a virtual machine, memory that has lain unused is slow at its first touch."""
    return 3 if what in REPORT else 1


def growth(bench: Bench, size: int, things: str, make_run: Callable[[int], Costs],
           commands: dict[str, list[str]]) -> Iterator[Figure]:
    def all_costs(count: int) -> Costs:
        bench.fresh("run")
        costs = make_run(count)
        for what, arguments in commands.items():
            trials = [costs_of(bench, what, *arguments) for _ in range(trial_count(what))]
            costs.update({key: min(trial[key] for trial in trials) for key in trials[0]})
        return costs

    tenth = all_costs(size // 10)
    for (what, unit), value in all_costs(size).items():
        yield Figure(f"{size:,} {things}, {what}", unit, value, "a tenth", tenth[what, unit],
                     most_ratio=MOST_GROWTH)


def recorded(bench: Bench, size: int, things: str, command: Callable[[int], Sequence[object]],
             commands: dict[str, list[str]] = COMMANDS) -> Iterator[Figure]:
    def make_run(count: int) -> Costs:
        costs = costs_of(bench, "record", "record", "-o", "run", *command(count))
        return {**costs, ("logs", "MB"): bytes_under(bench.folder / "run" / "logs") / 1e6}

    return growth(bench, size, things, make_run, commands)


def of_one_process(bench: Bench, size: int, shape: str,
                   commands: dict[str, list[str]] = COMMANDS) -> Iterator[Figure]:
    program = bench.compile("cc", "extreme_process.c", "-pthread")
    return recorded(bench, size, shape, lambda count: [program, shape, count], commands)


def of_two_ranks(bench: Bench, size: int, shape: str) -> Iterator[Figure]:
    program = bench.compile("mpicc.openmpi", "extreme_ranks.c")
    return recorded(bench, size, shape, lambda count: [*CROWDED_MPI, 2, program, shape, count])


def generated(bench: Bench, size: int, things: str, arguments: Callable[[int], Sequence[object]],
              commands: dict[str, list[str]] = REPORT) -> Iterator[Figure]:
    make_trace = build(bench, "make_trace.c")

    def make_run(count: int) -> Costs:
        bench.run(make_trace, "run", *arguments(count))
        return {}

    return growth(bench, size, things, make_run, commands)


def is_long() -> bool:
    return os.environ.get("NACRE_LONG") == "1"


def long_run(bench: Bench) -> Iterator[Figure]:
    return of_two_ranks(bench, 600 if is_long() else 20, "seconds")


def ranks(bench: Bench) -> Iterator[Figure]:
    program = bench.compile("mpicc.openmpi", "extreme_ranks.c")
    return recorded(bench, 64, "ranks", lambda count: [*CROWDED_MPI, count, program, "steps", 100])


def threads(bench: Bench) -> Iterator[Figure]:
    return of_one_process(bench, 1000, "threads")


def paths(bench: Bench) -> Iterator[Figure]:
    return of_one_process(bench, 1_000_000, "paths", COMMANDS if is_long() else REPORT)


def processes(bench: Bench) -> Iterator[Figure]:
    return of_one_process(bench, 10_000, "processes")


def communicators(bench: Bench) -> Iterator[Figure]:
    return of_two_ranks(bench, 20_000, "communicators")


def events(bench: Bench) -> Iterator[Figure]:
    return generated(bench, 200, "M events", lambda count: ["halo", 64, count * 10**6])


def generated_ranks(bench: Bench) -> Iterator[Figure]:
    return generated(bench, 16_384, "ranks", lambda count: ["halo", count, 600 * count],
                     COMMANDS if is_long() else REPORT)


def groups(bench: Bench) -> Iterator[Figure]:
    """Communicators of which no two have the same members."""
    return generated(bench, 40_000, "groups", lambda count: ["groups", 32, 196 * count], COMMANDS)
