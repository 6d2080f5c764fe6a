"""Clicks through the page of a trace whose every time is known."""

import re

import _otf2 as otf2
import pytest

import support
import tracing
from support import nacre

HOSTILE = '</script><img src=x onerror="window.wasRun=true"><!--'
GUTTER = 150  # left of the timeline's lanes


@pytest.fixture(scope="module")
def trace(tmp_path_factory):
    """Rank 2 is late for rank 1, which is then late for rank 0. It lasts 100 ms."""
    trace = tracing.Trace(3).start()
    with trace[2].inside("solve"):
        trace[2].work("heavy", 79_990)
    trace[2].send(1, 80_100, size=3000)
    with trace[1].inside("solve"), trace[1].inside("solve"):
        trace[1].work("light", 9_990)
    trace[1].receive(2, 80_100, size=3000).send(0, 80_200, size=500)
    trace[0].work(HOSTILE, 19_990).receive(1, 80_200, size=500)
    for rank in trace:
        rank.work("light", 99_990 - rank.now)
    return trace.finish().write(tmp_path_factory.mktemp("trace"))


@pytest.fixture(scope="module")
def address(trace):
    nacre("report", trace, "--html", trace.with_name("page.html"))
    return trace.with_name("page.html").as_uri()


@pytest.fixture
def page(browser, address):
    browser.open(address)
    return browser


def names(page):
    return page.texts("#calls .name")


def selected(page):
    return page.texts("#calls [aria-selected=true]")[0]


def point_in_lane(page, lane, share):
    left, top, width, _ = page.box("#lanes")
    return left + GUTTER + share * (width - GUTTER), top + 84 * lane + 46


def test_it_opens_on_the_summarys_verdict(page, trace):
    summary = " ".join(nacre("report", trace).stdout.split())
    assert f"Efficiency {page.texts('#efficiency')[0]} =" in summary
    assert page.texts(".finding h3")[0] == "heavy on rank 2"
    assert page.texts(".finding .gain")
    for sentence in page.texts(".lead, .finding li"):
        assert sentence.lower() in summary.lower()
    page.click(".to-calls")
    assert selected(page).startswith("heavy 80 ms")
    page.evaluate("history.back()")
    page.wait_for("document.querySelector('.to-wait')")
    page.click(".to-wait")
    assert page.texts("#details h2") == ["70 ms waiting for a late sender"]


def test_metrics_calls_and_locations_are_linked(page):
    page.click("#tab-explore")
    assert page.texts("#calls .row")[0] == "main 0.30 s 100%"
    page.click("#metrics .name", "mpi_latesender")
    page.click("#calls .name", "MPI_Recv")
    assert page.texts("#locations .row") == ["all 0.13 s", "rank 0 60 ms", "rank 1 70 ms", "rank 2"]
    page.click("#locations .name", "rank 1")
    assert selected(page) == "MPI_Recv 70 ms 100% 70 ms 100%"
    assert page.texts("#metrics .row")[0] == "time 0.10 s"
    page.click("#pin")
    page.click("#metrics .name", "visits")
    assert selected(page).startswith("MPI_Recv 70 ms 1 ")


def test_the_three_tables_search_and_the_hot_path(page):
    page.press("2", "Home", "h")
    assert selected(page).startswith("main")  # no callee has half of it
    page.click("#calls .name", "solve")
    page.press("h")
    assert selected(page).startswith("heavy")
    page.press("ArrowLeft", "ArrowLeft")
    assert selected(page).startswith("solve") and "heavy" not in names(page)
    page.press("/", *"HEAV")
    assert names(page) == ["main", "solve", "heavy"]
    page.type("#search", " ")
    page.click("#flat")
    assert names(page)[:3] == ["MPI_Recv", "heavy", "light"]
    assert "solve 90 ms 30%" in page.texts("#calls .row")  # its recursion counts once
    page.click("#bottom-up")
    page.click("#calls .name", "light")
    page.press("ArrowRight", "ArrowDown")
    assert selected(page).startswith("from main 59 ms")
    page.press("ArrowDown")
    assert selected(page).startswith("from solve 10 ms")


def test_the_hot_path_of_a_bottom_up_tree_starts_where_the_time_is_spent(page, address):
    page.open(address + "#view=explore&mode=bottom-up")
    page.press("h")
    assert names(page)[0] == "MPI_Recv" and selected(page).startswith("from ")


def test_the_flame_graph_selects_and_zooms(page):
    page.press("2")
    page.click("#flame")
    left, top, width, _ = page.box("#flame-graph")
    page.click_at(left + 0.6 * width, top + 2.5 * 22, count=2)
    assert page.texts(".summary .scope") == ["solve, inclusive"]
    page.click_at(left + 0.05 * width, top + 3.5 * 22)
    assert page.texts(".summary .scope") == ["heavy, inclusive"]


def test_formulas_derive_metrics(page):
    page.press("2")
    for formula, answer in [
            ("busy = time - mpi_latesender", "busy 0.17 s"),
            ('odd = -2^2 + 12 / 2 / 3 + max(1, "bytes_sent" / 1e2) * (1 + .5)', "odd 50.5"),
            ("share = 100 * busy / time", "share 56.6")]:
        page.type("#formula", formula)
        page.press("Enter")
        assert page.texts("#metrics [aria-selected=true]") == [answer]
    assert page.texts("#locations .row")[1:] == ["rank 0 39.9", "rank 1 30", "rank 2 100"]
    for formula, complaint in [("time +", "Expected a metric or a number at the end."),
                               ("tim", "There is no metric “tim”."),
                               ("(time", "Expected “)” at the end."),
                               ("constructor(1)", "There is no function “constructor”.")]:
        page.type("#formula", formula)
        page.press("Enter")
        assert page.texts("form .complaint") == [complaint]


def derive(page, *formulas):
    for formula in formulas:
        page.type("#formula", formula)
        page.press("Enter")


def test_a_sum_keeps_its_unit_whatever_its_terms_are_called(page):
    page.press("2")
    derive(page, "backlog = mpi_latesender", "rest = time - backlog")
    assert page.texts("#metrics [aria-selected=true]") == ["rest 0.17 s"]


def test_a_removed_formula_is_gone_from_every_view(page):
    def remove(name):
        page.click("#metrics .name", name)
        page.click(".about button", "Remove")

    def cards():
        page.click("#tab-ranks")
        found = {name for name in page.texts("#spreads h3") if name.startswith("my_")}
        page.click("#tab-explore")
        return found

    page.press("2")
    derive(page, "my_base = time", "my_double = 2 * my_base")
    assert cards() == {"my_base", "my_double"}
    remove("my_base")
    derive(page, "my_sum = time + time", "my_half = time / 2")
    assert cards() == {"my_sum", "my_half"}
    remove("my_half")
    assert cards() == {"my_sum"}


def test_a_click_on_a_wait_leads_to_its_cause(page):
    page.click("#tab-timeline")
    assert page.evaluate("document.getElementById('summarised').hidden")
    page.click_at(*point_in_lane(page, 0, 0.5))
    assert page.texts("#details h2") == ["60 ms waiting for a late sender"]
    assert "rank 1" in page.texts("#cause")[0]
    page.click("#follow")
    assert "rank 2" in page.texts("#cause")[0]
    assert page.texts("#doings li") == ["heavy 70 ms"]
    page.press("Enter")
    assert page.texts("#stack li") == ["heavy", "solve", "main"]
    page.click("#stack button", "solve")
    assert selected(page).startswith("solve")


def test_the_timeline_zooms_pans_and_cuts_stacks(page):
    def period():
        return page.evaluate("import('#timeline_moves').then((moves) => moves.period())")

    def colour_at(lane, share):
        (x, y), (left, top, _, _) = point_in_lane(page, lane, share), page.box("#lanes")
        return page.evaluate("document.getElementById('lanes').getContext('2d')"
                             f".getImageData({x - left}, {y - top + 20}, 1, 1).data.join()")

    page.press("3")
    assert colour_at(1, 0.05) == colour_at(1, 0.9) != colour_at(2, 0.05)
    page.press("[", "[")
    assert page.texts(".depth") == ["2"] and "heavy" not in page.texts(".legend span")
    assert colour_at(2, 0.05) == colour_at(1, 0.05) != colour_at(1, 0.9)
    page.press("+")
    assert period() == pytest.approx([0.025, 0.075])
    width = page.box("#lanes")[2] - GUTTER
    page.drag(*point_in_lane(page, 0, 0.5), width / 5)
    assert period() == pytest.approx([0.015, 0.065], abs=2e-4)
    page.mouse("Wheel", *point_in_lane(page, 0, 0.5), deltaX=0, deltaY=-200)
    page.wait_for("/from=0.02/.test(location.hash)")
    assert sum(period()) / 2 == pytest.approx(0.04, abs=2e-4)
    page.click("#whole")
    x, y = point_in_lane(page, 0, 0.2)
    page.drag(x, y - 60, width / 10)
    assert period() == pytest.approx([0.02, 0.03], abs=2e-4)


def test_a_counter_has_a_track_of_its_rate(browser, tmp_path):
    trace = tracing.CountingTrace(1)
    with trace[0].inside("main"):
        for trace[0].now, joules in [(0, 100), (500_000, 110), (1_000_000, 140)]:
            trace[0].add("Metric", 0, [otf2.TYPE_DOUBLE], [otf2.MetricValue(floating_point=joules)])
    nacre("report", trace.write(tmp_path), "--html", tmp_path / "page.html")
    browser.open((tmp_path / "page.html").as_uri() + "#view=timeline")
    left, top, width, _ = browser.box("#tracks canvas")
    for share, rate in [(0.3, 20), (0.8, 60)]:
        browser.mouse("Moved", left + share * width, top + 20)
        assert browser.texts(".tip") == [f"joules {rate} joules/s on rank 0"]


def test_software_defined_events_have_tracks(browser, tmp_path):
    libraries = support.BUILD / "lib/nacre/papi"
    program = support.compile_program(
        "cc", support.TESTS / "viewer/publisher.c", tmp_path / "publisher", "-lsde",
        f"-I{support.ROOT}/include/nacre/papi", f"-L{libraries}", f"-Wl,-rpath,{libraries}")
    nacre("record", "-o", tmp_path / "run", program)
    nacre("report", tmp_path / "run", "--html", tmp_path / "page.html")
    readings = [line.split("\t") for line in nacre("dump", tmp_path / "run").stdout.split("\n")]
    for level in (-3, 7):
        times = [float(words[0]) for words in readings if words[-1].endswith(f"depth={level}")]
        browser.open((tmp_path / "page.html").as_uri()
                     + f"#view=timeline&from={times[0]}&to={times[-1]}")
        tips = []
        for name in ("depth", "steps"):
            left, top, width, _ = browser.box(f"#tracks [aria-label$={name}]")
            browser.mouse("Moved", left + (GUTTER + width) / 2, top + 20)
            tips += browser.texts(".tip")
        assert tips[0] == f"sde:::</script>::depth {level} on process 0"
        assert tips[1].startswith("sde:::</script>::steps ") and "/s on" in tips[1]


def test_the_matrix_and_the_spreads(page):
    page.press("4", "ArrowDown", "ArrowDown", "ArrowDown", "ArrowRight")
    assert page.texts("#pair") == ["rank 2 sent to rank 1: 3 kB"]
    page.press("ArrowUp", "ArrowRight")
    page.click("#pairs-Waiting")
    assert page.texts("#pair") == ["rank 1 waited for rank 2: 70 ms"]
    assert ("mpi_latesender waiting for a late sender 0 min, rank 2 43 ms mean 70 ms max, rank 1"
            in page.texts("#spreads .card"))


def test_the_address_restores_the_view(page, address):
    def view():
        return page.texts("main"), page.evaluate("getComputedStyle(document.body).backgroundColor")

    light = view()[1]
    page.press("2", "t")
    page.type("#formula", "each = time / visits")
    page.press("Enter")
    page.click("#flat")
    page.click("#calls .name", "light")
    page.click("#locations .name", "rank 2")
    page.wait_for("location.hash.includes('where=2')")
    before = view()
    page.open(page.evaluate("location.href"))
    assert view() == before and before[1] != light

    keys = "metric formulas columns mode path up root where from to depth lane at counter pairs"
    for value in ("__proto__", "99999"):
        page.open(address + "#" + "&".join(f"{key}={value}" for key in keys.split()))
        page.press("2", "3", "4")
        assert page.texts("#spreads .card")


def test_names_stay_text(page):
    assert HOSTILE in page.texts(".spots .name")
    page.press("2")
    assert HOSTILE in names(page)
    page.press("3")
    page.mouse("Moved", *point_in_lane(page, 0, 0.1))
    assert page.texts(".tip b") == [HOSTILE]
    page.click_at(*point_in_lane(page, 0, 0.1))
    assert page.texts("#stack li") == [HOSTILE, "main"]
    assert page.evaluate("[window.wasRun, document.images.length]") == [None, 0]


def test_options_choose_the_first_view(browser, trace, tmp_path):
    nacre("report", trace, "--html", tmp_path / "p.html", "--flat", "--metric", "bytes_sent")
    browser.open((tmp_path / "p.html").as_uri())
    assert browser.texts("#calls .row")[0] == "MPI_Send 3.5 kB 100% 3.5 kB 100%"


def test_a_page_that_cannot_be_written_leaves_nothing(trace, tmp_path):
    for path, cause in [(tmp_path / "no" / "p.html", "No such file"), (tmp_path, "Is a directory"),
                        ("/dev/full", "No space left")]:
        result = nacre("report", trace, "--html", path, status=1)
        assert re.match(f"nacre: cannot write {re.escape(str(path))}: {cause}", result.stderr)
    nacre("report", trace, "--html", tmp_path / "p.html", "--metric", "none", status=1)
    nacre("report", trace, "--html", tmp_path / "p.html", "--tsv", status=2)
    assert not list(tmp_path.iterdir())
