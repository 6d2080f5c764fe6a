"""The calls of the PAPI interface, beside Debian's PAPI."""

import pathlib
from collections.abc import Iterator

from harness import SOURCES, Bench, Figure, Unavailable

# The program's name for each, what it is, its unit, and the target. A read is one system call.
CALLS = [
    ("init", "PAPI_library_init", "us", 0.5),
    ("ready", "The same, and a set with its first event", "us", 0.5),
    ("clock", "PAPI_get_real_nsec", "ns", 0.5),
    ("start", "PAPI_start and PAPI_stop, 1 event", "ns", 0.5),
    ("start-3", "PAPI_start and PAPI_stop, 3 events", "ns", 0.5),
    ("read", "PAPI_read, 1 event", "ns", 1.05),
    ("read-3", "PAPI_read, 3 events", "ns", 1.05),
]


def peer_program(bench: Bench) -> pathlib.Path:
    program = bench.compile("cc", "papi_calls.c", "-lpapi")
    try:
        bench.run(program)
    except Unavailable:
        bench.compile("cc", "papi_calls.c", str(SOURCES / "papi_any_processor.c"), "-lpapi", "-ldl")
    return program.rename(bench.folder / "peer")


def calls(bench: Bench) -> Iterator[Figure]:
    peer = peer_program(bench)
    flags = bench.run("pkg-config", "--cflags", "--libs", "nacre-papi",
                      env={"PKG_CONFIG_PATH": str(bench.build / "lib" / "pkgconfig")})
    ours = bench.compile("cc", "papi_calls.c", *flags.split())

    def times_ns(program: pathlib.Path) -> dict[str, float]:
        return {name: float(ns) for name, ns in map(str.split, bench.run(program).splitlines())}

    runs = bench.in_turns(lambda: times_ns(ours), lambda: times_ns(peer))
    for name, what, unit, most_ratio in CALLS:
        our_time, peer_time = (min(run[name] for run in side) / (1000 if unit == "us" else 1)
                               for side in runs)
        yield Figure(what, unit, our_time, "PAPI", peer_time, most_ratio=most_ratio)
