"""The functions of nacre/trace.h, on a small and a large trace, beside a bare read."""

from collections.abc import Iterator

from analysis import USUAL_EVENTS, build
from harness import SOURCES, Bench, Figure
from starting import milliseconds

# The name that trace_calls.c prints, what it is, and whether it is done for each event.
CALLS = [
    ("open", "open, an event", True),
    ("forward", "replay, an event", True),
    ("backward", "replay backward, an event", True),
    ("calls", "replay, following to enters", True),
    ("messages", "replay, following to receives", True),
    ("definition", "a definition", False),
    ("event", "an event at any index", False),
]


def calls(bench: Bench) -> Iterator[Figure]:
    library = bench.build / "lib"
    program = bench.compile("cc", "trace_calls.c", f"-I{SOURCES.parent / 'include'}",
                            f"-L{library}", f"-Wl,-rpath,{library}", "-lnacre")
    make_trace, bare_read = build(bench, "make_trace.c"), build(bench, "bare_read.c")

    def ours() -> dict[str, float]:
        lines = bench.run(program, "trace").splitlines()
        return {name: float(ns) for name, ns in map(str.split, lines)}

    def bare() -> dict[str, float]:
        return {"all": 1e6 * milliseconds(bench, bare_read, "trace/traces.otf2")}

    for ranks, events in (2, 10_000), (64, USUAL_EVENTS):
        bench.run(make_trace, bench.fresh("trace"), "halo", ranks, events)
        runs, reads = bench.in_turns(ours, bare)
        floor = min(read["all"] for read in reads) / runs[0]["events"]
        for name, what, is_for_each in CALLS:
            yield Figure(f"{events:,}: {what}", "ns", min(run[name] for run in runs),
                         "bare read", floor if is_for_each else None)
