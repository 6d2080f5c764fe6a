"""What a page holds adds up to what `--tsv` prints, in full detail and in a summary."""

import collections

import pytest

import tracing
from support import BUILD, NACRE, REFERENCE, TESTS, compile_program, mpirun, nacre, run, table

WAITS = {"mpi_latesender", "mpi_latereceiver", "mpi_barrier_wait", "mpi_wait_nxn",
         "mpi_latebroadcast", "mpi_earlyreduce", "mpi_finalize_wait", "omp_ibarrier_wait"}

# Rows as in a table, of the profile and of the timeline.
READ_PAGE = """(async () => {
  const { frameOf, locations, stackOf } = await import("#data");
  const { recorded, valuesOf } = await import("#metrics");
  const { lanes } = (await import("#lanes")).chronicle();
  const names = (path) => stackOf(path).reverse().map((up) => frameOf(up).name);
  const profile = [], timeline = [];
  for (const metric of recorded) {
    const { entries, cellLocations, cellValues } = valuesOf(metric);
    for (const { path, first, end } of entries)
      for (let i = first; i < end; i++) {
        const { process, thread } = locations[cellLocations[i]];
        profile.push([metric.name, names(path), process, thread, cellValues[i]]);
      }
  }
  for (const { key, times, words, waits, legs, messages } of lanes) {
    const sums = new Map();
    const add = (metric, path, value) =>
      sums.set(`${metric} ${path}`, (sums.get(`${metric} ${path}`) ?? 0) + value);
    words.forEach((word, i) => word > 1 && add("time", word >> 1, times[i + 1] - times[i]));
    for (const w of waits) add(recorded[w.metric].name, 0, w.end - w.begin + w.rest);
    for (const leg of legs) add("critical_path", 0, leg.covered);
    for (const message of messages) add("bytes_rcvd", 0, message.bytes);
    for (const [what, sum] of sums) {
      const [metric, path] = what.split(" ");
      timeline.push([metric, names(Number(path)), ...key.split(".").map(Number), sum]);
    }
  }
  return [profile, timeline];
})()"""


def read_page(browser, path):
    browser.open(path.as_uri())
    return browser.evaluate(READ_PAGE)


def sums(rows, metrics=None, by_path=True):
    result = collections.Counter()
    for metric, path, rank, thread, value in rows:
        if metrics is None or metric in metrics:
            result[metric, tuple(path) if by_path else (), rank, thread] += value
    return {key: value for key, value in result.items() if value > 1e-12}


def assert_alike(shown, expected, metrics=None, by_path=True, tolerance=2e-9):
    expected = sums(expected, metrics, by_path)
    assert expected
    shown = dict.fromkeys(expected, 0) | sums(shown, metrics, by_path)
    assert shown == pytest.approx(expected, abs=tolerance, rel=1e-8)


def assert_in_full_detail(browser, path, rows):
    profile, timeline = read_page(browser, path)
    assert_alike(profile, rows)
    assert_alike(timeline, rows, {"time"})
    assert_alike(timeline, rows, WAITS | {"critical_path", "bytes_rcvd"}, by_path=False)


@pytest.mark.parametrize("seed, workers", [(1, 1), (2, 1), (3, 3)])
def test_random_programs(browser, tmp_path, seed, workers):
    trace = tracing.RandomProgram(seed, ranks=5, threads=seed).run(60).write(tmp_path)
    launcher = mpirun("openmpi", workers) if workers > 1 else []
    run(*launcher, NACRE, "report", trace, "--html", tmp_path / "page.html")
    assert_in_full_detail(browser, tmp_path / "page.html", table(trace))


def test_a_recorded_threads_timeline_fills_its_life_and_shows_the_holder_of_a_lock(
        browser, tmp_path):
    program = compile_program("cc", TESTS / "viewer" / "holder.c", tmp_path / "holder", "-pthread")
    nacre("record", "-o", tmp_path / "run", program)
    nacre("report", tmp_path / "run", "--html", tmp_path / "page.html")
    _, timeline = read_page(browser, tmp_path / "page.html")
    assert_alike(timeline, table(tmp_path / "run"), {"time", "pthread_lock_contention_mutex_lock"},
                 by_path=False)
    browser.press("3", "w")
    assert browser.texts("#cause")[0].startswith("Caused by thread 1")


def test_a_long_trace_is_summarised_and_a_window_of_it_is_not(browser, tmp_path):
    trace, page = tmp_path / "trace", tmp_path / "page.html"
    run(BUILD / "tests" / "viewer" / "viewer_make_trace", trace, "halo", 4, 2_000_000)
    nacre("report", trace, "--html", page)
    rows = table(trace)
    profile, timeline = read_page(browser, page)
    assert_alike(profile, rows)
    # A wait in a summary stands for its neighbours, whatever their kind.
    merged = [[("wait" if metric in WAITS else metric, *rest) for metric, *rest in some]
              for some in (timeline, rows)]
    assert_alike(*merged, {"wait", "critical_path"}, by_path=False)
    longest = max(row.value for row in rows if row.metric == "time")
    assert_alike(timeline, rows, {"time"}, tolerance=longest / 1000)

    browser.press("3", *"+++++")
    window = browser.texts("#summarised code")[0].split()
    nacre("report", trace, "--html", page, *window)
    assert_in_full_detail(browser, page, table(trace, *window))
    browser.press("3")
    assert browser.evaluate("document.getElementById('summarised').hidden")


@pytest.mark.parametrize("name", ["hip-with-counters", "mpi-cuda", "nested-openmp"])
def test_other_tools_traces_show_in_every_view(browser, tmp_path, name):
    trace = REFERENCE / "traces" / name / "traces.otf2"
    if not trace.exists():
        pytest.skip("needs other people's traces in NACRE_REFERENCE")
    nacre("report", trace, "--html", tmp_path / "page.html")
    browser.open((tmp_path / "page.html").as_uri())
    browser.press("4", "2")
    assert browser.texts("#calls .row")
    browser.press("3", "w", "Enter")
    assert len(browser.texts("#tracks canvas")) == 3 or name != "hip-with-counters"
