"""How long a user waits when there is little to do."""

import functools
import os
import re
import shutil
import subprocess
import time
from collections.abc import Callable, Iterator, Mapping
from typing import Optional

from harness import ENVIRONMENT, Bench, Figure, Unavailable, timed
from recording import numbers
from slowdowns import LOOP_TIME, MELT_STEPS, TWO_RANKS, melt_options

TRIES_A_REPEAT = 20
CHILDREN = 500
LAMMPS_SECONDS = 10
TRUE = shutil.which("true")

SMALL_COMMANDS = [
    "--version", "counters", "stat true", "report run", "report run --top-down",
    "report run --json", "report run --html out", "dump run", "diff run run",
    "predict run --faster main=50",
    *(f"export run --format {name} -o out" for name in ("otf2", "perfetto", "pprof", "cube")),
]


def milliseconds(bench: Bench, *command: object, env: Optional[Mapping[str, str]] = None) -> float:
    """Without pipes, whose reading would take as long as the command."""
    output = bench.fresh("out")
    output.unlink(missing_ok=True)
    words, environment = [str(word) for word in command], {**ENVIRONMENT, **(env or {})}
    with open(os.devnull, "r+b") as nothing:
        start = time.perf_counter()
        status = subprocess.call(words, cwd=bench.folder, env=environment, stdin=nothing,
                                 stdout=nothing, stderr=nothing)
        elapsed = time.perf_counter() - start
    if status:
        raise Unavailable(f"{' '.join(words)} failed")
    return 1e3 * elapsed


def least(bench: Bench, tries: int, *trials: Callable[[], float]) -> list[float]:
    rounds = [bench.in_turns(*trials) for _ in range(tries)]
    return [min(min(results[i]) for results in rounds) for i in range(len(trials))]


def recorded(bench: Bench) -> Iterator[Figure]:
    """The whole of `nacre record true`, with its saving of symbols and its verdict."""
    bench.run("cc", "-shared", "-x", "c", os.devnull, "-o", "empty.so")
    plain, floor, ours = least(
        bench, TRIES_A_REPEAT,
        lambda: milliseconds(bench, TRUE),
        lambda: milliseconds(bench, TRUE, env={"LD_PRELOAD": str(bench.folder / "empty.so")}),
        lambda: milliseconds(bench, bench.nacre, "record", "-o", "out", TRUE))
    yield Figure("Added to `true` by `nacre record`", "ms", ours - plain, "empty library",
                 floor - plain, most=3)

    def until_running(*words: object) -> float:
        before_ns = time.time_ns()
        return (int(bench.run(*words, "date", "+%s%N")) - before_ns) / 1e6

    plain, ours = least(
        bench, TRIES_A_REPEAT, until_running,
        lambda: until_running(bench.nacre, "record", "-o", bench.fresh("out")))
    yield Figure("  of that, before the program runs", "ms", ours - plain, most=3)

    (bench.folder / "lines").write_text("line\n" * CHILDREN)
    many = timed("xargs", "-n1", "-a", "lines", TRUE)
    plain, floor, ours = (
        1e3 * min(numbers(r"^xargs \S+ \S+ (\S+)", output)[0] for output in outputs) / CHILDREN
        for outputs in bench.in_turns(
            lambda: bench.run(*many),
            lambda: bench.run(*many, env={"LD_PRELOAD": str(bench.folder / "empty.so")}),
            lambda: bench.run(bench.nacre, "record", "-o", bench.fresh("run"), *many)))
    yield Figure("Added to each child, with its fork", "ms", ours - plain, "empty library",
                 floor - plain)


def small_inputs(bench: Bench) -> Iterator[Figure]:
    program = bench.compile("mpicc.openmpi", "halo.c")
    bench.run(bench.nacre, "record", "-o", "run", *TWO_RANKS, program, 100)
    floor, *times = least(
        bench, 1, lambda: milliseconds(bench, TRUE),
        *(functools.partial(milliseconds, bench, bench.nacre, *command.split())
          for command in SMALL_COMMANDS))
    for command, ours in zip(SMALL_COMMANDS, times):
        yield Figure(f"nacre {command}", "ms", ours, "true", floor)


def lammps_report(bench: Bench) -> Iterator[Figure]:
    command = [*TWO_RANKS, "lmp", *melt_options(bench)]
    steps = MELT_STEPS * LAMMPS_SECONDS / numbers(LOOP_TIME, bench.run(*command))[0]
    script = bench.folder / "in.melt"
    script.write_text(re.sub(r"(?m)^run \d+", f"run {steps:.0f}", script.read_text()))
    [seconds] = numbers(LOOP_TIME, bench.run(bench.nacre, "record", "-o", "run", *command))
    [ours] = least(bench, 1, lambda: milliseconds(bench, bench.nacre, "report", "run"))
    yield Figure(f"Report on {seconds:.0f} s of LAMMPS", "ms", ours, most=300)
