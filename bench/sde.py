"""Software-defined events beside the system's PAPI, and what recording them adds."""

import statistics
from collections.abc import Iterator

from harness import Bench, Figure

# The program's word, the figure, its unit in nanoseconds, and the most that the ratio may be.
FIGURES = [
    ("increment", "SDE: an increment", "ns", 1, 0.5),
    ("threads", "SDE: an increment, on two threads", "ns", 1, 0.5),
    ("record", "SDE: recording a value", "ns", 1, 0.5),
    ("read", "SDE: PAPI_read of a counter", "ns", 1, 0.5),
    ("read-variable", "SDE: PAPI_read of a variable", "ns", 1, 0.5),
    ("median", "SDE: the median of a million", "ms", 1e6, 0.1),
    ("own-median", "SDE: the same by the user's comparison", "ms", 1e6, 0.1),
    ("insert", "SDE: an insert among 16,000 keys", "ns", 1, 0.01),
]


def operations(bench: Bench) -> Iterator[Figure]:
    peer = bench.compile("cc", "sde_calls.c", "-pthread", "-lpapi", "-lsde").rename(
        bench.folder / "peer")
    flags = bench.run("pkg-config", "--cflags", "--libs", "nacre-papi",
                      env={"PKG_CONFIG_PATH": str(bench.build / "lib" / "pkgconfig")})
    program = bench.compile("cc", "sde_calls.c", "-pthread", *flags.split())
    ours, theirs, recorded = bench.in_turns(
        lambda: bench.run(program), lambda: bench.run(peer),
        lambda: bench.run(bench.nacre, "record", "-o", bench.fresh("run"), program, "updates"))

    def figure(outputs: list[str], word: str) -> float:
        values = [float(dict(map(str.split, output.splitlines()))[word]) for output in outputs]
        # The least on two threads is that of a run in which they took turns.
        return statistics.median(values) if word == "threads" else min(values)

    for word, what, unit, unit_ns, most_ratio in FIGURES:
        yield Figure(what, unit, figure(ours, word) / unit_ns, "PAPI",
                     figure(theirs, word) / unit_ns, most_ratio=most_ratio)
    for word, what in ("increment", "an increment"), ("record", "a value"):
        yield Figure(f"SDE: {what} under record, with its path", "ns", figure(recorded, word),
                     "unrecorded", figure(ours, word))
