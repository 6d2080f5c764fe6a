"""What sampling costs a Python program, and whether py-spy sees the same."""

import collections
import resource
import shutil
from collections.abc import Iterator

from harness import SOURCES, Bench, Figure, Unavailable
from recording import numbers, result

WORK = ["/usr/bin/python3", SOURCES / "python_work.py"]
FUNCTIONS = ["fibonacci", "built_ins", "sorting"]
RATE_HZ = 250


def least_cpu_ns(outputs: list[str]) -> float:
    return min(numbers(r"^cpu (\d+)$", output)[0] for output in outputs)


def slowdown(bench: Bench) -> Iterator[Figure]:
    """All that Nacre does runs on the program's thread, so its CPU clock misses nothing."""
    for name in "fibonacci", "built_ins":
        plain, ours = bench.in_turns(
            lambda: bench.run(*WORK, 40, name),
            lambda: bench.run(bench.nacre, "record", "-o", bench.fresh("run"), *WORK, 40, name))
        yield Figure(f"Python slows by: {name}", "%",
                     100 * (least_cpu_ns(ours) / least_cpu_ns(plain) - 1), most=2)


def costs(bench: Bench, *command: object) -> tuple[float, float]:
    """In milliseconds: the program's own stopwatch, and the CPU time of all the processes."""
    def cpu_ms() -> float:
        return 1000 * sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    before = cpu_ms()
    output = bench.run(*command, *WORK, 15, *FUNCTIONS)
    return result(output)[1] / 1e6, cpu_ms() - before


def count_samples(counts: collections.Counter[str], folded: str) -> None:
    for path, _, count in (line.rpartition(" ") for line in folded.splitlines()):
        frames = {frame.partition(" ")[0] for frame in path.split(";")}
        counts.update({name: int(count) for name in FUNCTIONS if name in frames})


def beside_py_spy(bench: Bench) -> Iterator[Figure]:
    if not shutil.which("py-spy"):
        raise Unavailable("skipped: py-spy is not on the PATH; conda-forge has it")
    our_samples: collections.Counter[str] = collections.Counter()
    peer_samples: collections.Counter[str] = collections.Counter()

    def with_nacre() -> tuple[float, float]:
        cost = costs(bench, bench.nacre, "record", "-o", bench.fresh("run"), "--rate", RATE_HZ)
        rows = (row.split("\t") for row in
                bench.run(bench.nacre, "report", "run", "--tsv").splitlines())
        count_samples(our_samples,
                      "\n".join(f"{row[1]} {row[4]}" for row in rows if row[0] == "samples"))
        return cost

    def with_py_spy() -> tuple[float, float]:
        # It may end with an error because its child has ended first, so the file is the test.
        cost = costs(bench, "sh", "-c", '"$@"; test -s peer.txt', "sh", "py-spy", "record",
                     "--native", "--rate", RATE_HZ, "--format", "raw", "-o", "peer.txt", "--")
        count_samples(peer_samples, (bench.folder / "peer.txt").read_text())
        (bench.folder / "peer.txt").unlink()
        return cost

    results = bench.in_turns(lambda: costs(bench), with_nacre, with_py_spy)
    for i, what in enumerate(["Added to a Python program's time", "CPU time added, in all"]):
        plain, ours, peer = (min(cost[i] for cost in trials) for trials in results)
        yield Figure(what, "ms", ours - plain, "py-spy", peer - plain, most_ratio=1 / 2)
    for name in FUNCTIONS:
        yield Figure(f"Share of samples: {name}", "%",
                     100 * our_samples[name] / our_samples.total(),
                     "py-spy", 100 * peer_samples[name] / peer_samples.total())
