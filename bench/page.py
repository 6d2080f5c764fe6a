"""The time to write an HTML page beside that of the summary, and the page's size."""

from collections.abc import Iterator

from analysis import USUAL_EVENTS, build, measure
from harness import Bench, Figure


def compare(bench: Bench, ranks: int, events: int, what: str) -> Iterator[Figure]:
    bench.run(build(bench, "make_trace.c"), bench.fresh("trace"), "halo", ranks, events)
    report = (bench.nacre, "report", "trace")
    page, summary = bench.in_turns(lambda: measure(bench, *report, "--html", "page.html"),
                                   lambda: measure(bench, *report))
    yield Figure(f"HTML page: {what}", "s", min(page)[0], "summary", min(summary)[0], most_ratio=2)
    yield Figure("  its size", "MB", (bench.folder / "page.html").stat().st_size / 1e6, most=20)


def costs(bench: Bench) -> Iterator[Figure]:
    yield from compare(bench, 4, 800_000, "4 ranks, in full detail")
    yield from compare(bench, 1024, USUAL_EVENTS, "1,024 ranks, 20 M events")
