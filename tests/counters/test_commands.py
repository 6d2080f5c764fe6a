"""nacre counters, nacre stat and nacre record -e, on programs whose counts are known."""

import json
import os
import re
import shutil
import signal
import sys

import pytest
from support import BUILD, ENVIRONMENT, MPIS, NACRE, TESTS, mpirun, nacre, run, table, total

KNOWN = BUILD / "tests" / "counters" / "known_counts"
COMPONENTS = {c["name"]: c for c in json.loads(nacre("counters", "--json").stdout)["components"]}
PERF = COMPONENTS["perf_event"]
PERF_EVENTS = {event["name"] for event in PERF["events"]}
START = 600  # the most faults that a process takes to start and end

needs_perf = pytest.mark.skipif(PERF["disabled"] != 0, reason=PERF["disabled_reason"])


def stat(folder, *arguments, before=(), **options):
    run(*before, NACRE, "stat", "--json", "totals", *arguments, cwd=folder, **options)
    assert not list(folder.glob(".nacre*"))
    return json.loads((folder / "totals").read_text())


def record(folder, events, case, *options, env=None):
    result = nacre("record", "-o", folder / "run", "-e", events, *options, KNOWN, case,
                   env={"OWN_FILE": str(folder / "own"), **(env or {})})
    assert "cannot" not in result.stderr
    return table(folder / "run"), result


def stand_in(mode):
    """The environment for stand_in_pmu.c."""
    cpus = sorted(os.sched_getaffinity(0))
    if mode in ("crowded", "hybrid") and len(cpus) < 2:
        pytest.skip("there is only one CPU")
    return {"LD_PRELOAD": str(KNOWN.with_name("libstand_in_pmu.so")), "STAND_IN_PMU": mode,
            "FIRST_CPU": str(cpus[0]), "SECOND_CPU": str(cpus[-1]),
            "ASAN_OPTIONS": ENVIRONMENT.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0"}


@pytest.fixture
def energy(tmp_path):
    zone = tmp_path / "intel-rapl:0"
    zone.mkdir()
    (zone / "name").write_text("package-0\n")
    (zone / "energy_uj").write_text("100\n")
    return {"NACRE_POWERCAP": str(tmp_path), "OWN_FILE": str(zone / "energy_uj")}


def test_counters_searches_names_and_descriptions():
    assert re.findall(r"io:::\w+", nacre("counters", "io", "CALLS", "write").stdout) == [
        "io:::wchar", "io:::syscw"]
    assert "'io:::wchar'" in nacre("counters", "wchax", status=1).stderr
    listing = nacre("counters", env={"NACRE_POWERCAP": "/nonexistent"}).stdout
    assert re.search(r"powercap: .*\n  Disabled.*modprobe", listing)


@pytest.mark.parametrize("command", ["stat", "record"])
@pytest.mark.parametrize("events, words", [
    ("page-fualts", "'page-faults'"), ("PAPI_TOT_CYCLES", "no event"), ("wchar,", "empty name"),
    ("wchar@0", "period"), ("wchar@100", "'@'"), ("task-clock:zz", "modifier")])
def test_a_bad_event_stops_it_before_the_program_starts(tmp_path, command, events, words):
    result = nacre(command, "-e", events, "touch", "started", cwd=tmp_path, status=1)
    assert words in result.stderr
    assert not list(tmp_path.iterdir())


@needs_perf
def test_stat_adds_threads_and_children(tmp_path):
    events = stat(tmp_path, "-e", "page-faults", KNOWN, "family")["events"]
    assert 15000 <= events["page-faults"] <= 15000 + START


def test_stat_counts_the_programs_bytes_and_not_its_own(tmp_path):
    totals = stat(tmp_path, "-e", "wchar", "-e", "syscw", KNOWN, "io", env={"OWN_FILE": "own"})
    assert totals["events"] == {"io:::wchar": 7000000, "io:::syscw": 7}
    assert totals["derived"] == {"bytes/write": 1000000}


def test_stat_ends_as_the_program_did():
    result = nacre("stat", "sh", "-c", "cat; exit 7", input="text", status=7)
    assert result.stdout == "text" and "io:::wchar" in result.stderr
    nacre("stat", "sh", "-c", "kill -TERM $$", status=-signal.SIGTERM)
    nacre("stat", "no-such-program", status=127)


@needs_perf
@pytest.mark.parametrize("mpi", MPIS)
@pytest.mark.parametrize("inside", [False, True])
def test_stat_adds_ranks_and_leaves_the_launcher_out(tmp_path, mpi, inside):
    launcher = mpirun(mpi, 2)
    totals = stat(tmp_path, "-e", "page-faults", *([] if inside else launcher), KNOWN, "family",
                  before=launcher if inside else [])
    assert totals["ranks"] == 2
    assert 30000 <= totals["events"]["page-faults"] <= 30000 + 2 * START


def test_stat_gives_the_time_of_the_longest_rank(tmp_path):
    totals = stat(tmp_path, "-e", "wchar", *mpirun("mpich", 2), "sh", "-c", "sleep 0.$PMI_RANK")
    assert totals["ranks"] == 2 and totals["seconds"] >= 0.1


def test_stat_does_not_guess_at_a_launchers_options(tmp_path):
    launcher = tmp_path / "mpirun"
    launcher.write_text('#!/bin/sh\necho "$@"\n')
    launcher.chmod(0o700)
    result = nacre("stat", launcher, "--new-option", "true", "sleep", cwd=tmp_path)
    assert result.stdout == "--new-option true sleep\n" and "the launcher" in result.stderr


def test_stat_counts_a_hosts_energy_once(tmp_path, energy):
    meet = 'touch r$PMI_RANK; until [ -e r0 -a -e r1 ]; do sleep 0.01; done; "$0" energy'
    totals = stat(tmp_path, "-e", "ENERGY_UJ:ZONE0", *mpirun("mpich", 2), "sh", "-c", meet, KNOWN,
                  env=energy)
    assert totals["events"] == {"powercap:::ENERGY_UJ:ZONE0": 700}


@needs_perf
@pytest.mark.skipif(not shutil.which("perf"), reason="perf is not installed")
@pytest.mark.parametrize("event", ["page-faults", "instructions", "branches"])
def test_stat_agrees_with_perf(tmp_path, event):
    if event not in PERF_EVENTS:
        pytest.skip(PERF["partially_disabled_reason"])
    perf = run("perf", "stat", "-x,", "-e", event + ":u", KNOWN, "family", status=None)
    if perf.returncode:
        pytest.skip("perf does not run on this kernel")
    ours = stat(tmp_path, "-e", event + ":u", KNOWN, "family")["events"][event + ":u"]
    assert ours == pytest.approx(int(perf.stderr.split(",")[0]), rel=0.05)


@needs_perf
@pytest.mark.parametrize("events, options, slack", [
    ("page-faults@97", [], 0.03), ("page-faults@97", ["--profile"], 0.03),
    ("page-faults", [], 0.2)])
def test_faults_go_to_the_code_that_takes_them_however_brief(tmp_path, events, options, slack):
    rows, _ = record(tmp_path, events, "interleave", *options)
    assert 40000 <= total(rows, "page-faults") <= 40000 + START
    assert total(rows, "page-faults", "touch_300") == pytest.approx(30000, abs=slack * 40000)
    assert total(rows, "page-faults", "touch_100") == pytest.approx(10000, abs=slack * 40000)
    assert total(rows, "page-faults", "compute") < 1000


@needs_perf
def test_counters_reach_lines_the_summary_and_the_events(tmp_path):
    rows, _ = record(tmp_path, "page-faults@100,task-clock", "interleave")
    source = (TESTS / "counters" / "known.c").read_text()
    line = source[:source.index("the faulting line")].count("\n") + 1
    assert total(table(tmp_path / "run", "--lines"), "page-faults",
                 f"touch (known.c:{line})") > 39000
    assert total(rows, "task-clock") >= 45e6
    summary = nacre("report", tmp_path / "run").stdout
    assert re.search(r"page-faults: 40,\d+\n", summary) and "faults/ms" in summary
    assert len(re.findall("counter.*page-faults", nacre("dump", tmp_path / "run").stdout)) > 380


@needs_perf
def test_each_thread_and_child_has_its_own(tmp_path):
    rows, _ = record(tmp_path, "page-faults@50", "family")
    for place in [(0, 0), (0, 1), (1, 0)]:
        own = [row for row in rows if (row.rank, row.thread) == place]
        assert total(own, "page-faults", "touch_5000") == pytest.approx(5000, abs=150)


@needs_perf
def test_a_workers_counts_lie_under_its_masters_path(tmp_path):
    rows, _ = record(tmp_path, "page-faults@50", "team")
    worker = [row for row in rows if row.thread == 1 and "main" in row.path]
    assert total(worker, "page-faults", "touch_5000") == pytest.approx(5000, abs=150)


@needs_perf
def test_the_shortest_periods_let_the_program_finish(tmp_path):
    rows, _ = record(tmp_path, "page-faults@1,faults@1,task-clock@1,cpu-clock@1", "mapped")
    assert total(rows, "page-faults", "fill_mapped_file") > 0


@needs_perf
def test_counting_survives_the_closing_of_descriptors(tmp_path):
    (tmp_path / "own").write_text("the program's own data" * 10)
    rows, result = record(tmp_path, "page-faults@50,task-clock", "close")
    assert result.stdout == "3\n0\n"
    assert total(rows, "page-faults", "touch_5000") == pytest.approx(5000, abs=150)


@needs_perf
def test_nothing_is_charged_while_the_program_has_stopped(tmp_path):
    rows, _ = record(tmp_path, "page-faults@10", "stop")
    assert 400 <= total(rows, "page-faults") <= 400 + START


def test_bytes_and_switches_go_to_the_calls_that_cause_them(tmp_path):
    has_switches = "context-switches" in PERF_EVENTS
    rows, _ = record(tmp_path, "wchar" + ",context-switches" * has_switches, "io")
    assert total(rows, "io:::wchar") == total(rows, "io:::wchar", "write_much") == 7000000
    assert total(rows, "context-switches", "nap") >= 25 * has_switches


def test_an_agents_paths_take_counters(tmp_path):
    script = "import os\ndef spill(): os.write(os.open('f', 66), bytes(9000000))\nspill()"
    nacre("record", "-o", "run", "-e", "wchar", sys.executable, "-B", "-c", script, cwd=tmp_path)
    assert total(table(tmp_path / "run"), "io:::wchar", "spill") == 9000000


def test_a_hosts_energy_is_shared_and_not_repeated(tmp_path, energy):
    rows, _ = record(tmp_path, "ENERGY_UJ:ZONE0", "energy", env=energy)
    assert total(rows, "powercap:::ENERGY_UJ:ZONE0") == 700


@needs_perf
def test_ranks_count_under_a_launcher(tmp_path):
    nacre("record", "-o", tmp_path / "run", "-e", "page-faults@50", *mpirun("mpich", 2), KNOWN,
          "interleave")
    rows = table(tmp_path / "run")
    for rank in range(2):
        assert 40000 <= total(rows, "page-faults", rank=rank) <= 40000 + START


@needs_perf
def test_a_thread_that_outlives_main_loses_nothing(tmp_path):
    rows, _ = record(tmp_path, "page-faults@1000000,wchar,syscr", "linger")
    own = [row for row in rows if row.thread == 1]
    assert 5000 <= total(own, "page-faults") <= 5000 + START
    assert total(own, "io:::wchar") == 7000005
    assert total(own, "io:::syscr") <= 3


@needs_perf
def test_stat_gives_ipc_whatever_the_modifiers(tmp_path):
    totals = stat(tmp_path, "-e", "cycles:u,instructions,instructions:u", KNOWN, "family",
                  env=stand_in("plain"))
    events = totals["events"]
    assert totals["derived"] == {"IPC": events["instructions:u"] / events["cycles:u"]}
    assert not totals["multiplexed"]


@needs_perf
def test_a_ratio_is_that_of_each_paths_sums(tmp_path):
    rows, _ = record(tmp_path, "page-faults@100,task-clock,PAPI_TOT_INS@100,PAPI_TOT_CYC",
                     "interleave", env=stand_in("plain"))
    assert "IPC: " in nacre("report", tmp_path / "run").stdout
    assert "\nIPC " in nacre("report", tmp_path / "run", "--metric", "list").stdout
    for view, name in [("--top-down", "touch_300"), ("--top-down", "main"), ("--flat", "compute"),
                       ("--bottom-up", "from touch_100")]:
        tree = nacre("report", tmp_path / "run", view, "--min", "0", "--metric", "faults/ms").stdout
        function = name.split()[-1]
        own = [row for row in rows if function in row.path and
               {"--flat": row.path[-1] == function,
                "--bottom-up": row.path[-2:] == ("touch_100", "touch")}.get(view, True)]
        shown = re.search(rf"^ *([\d.,e-]+) +[\d.]+% .* {name}$", tree, re.M)
        if total(own, "task-clock"):
            assert float(shown[1].replace(",", "")) == pytest.approx(
                1e6 * total(own, "page-faults") / total(own, "task-clock"), rel=0.01, abs=0.01)
    assert "main" in nacre("report", tmp_path / "run", "--metric", "ipc").stdout
    assert "'-e branch-misses,branches'" in nacre(
        "report", tmp_path / "run", "--metric", "branch miss %", status=1).stderr


@needs_perf
def test_tables_and_exports_have_ratios_or_say_why_not(tmp_path):
    rows, _ = record(tmp_path, "page-faults@100,task-clock", "interleave")
    asked = tmp_path / "run", "--metric", "faults/ms"
    counts = {(row.metric, *row[1:4]): row.value for row in rows}
    expected = {key[1:]: pytest.approx(1e6 * value / counts[("task-clock", *key[1:])])
                for key, value in counts.items()
                if key[0] == "page-faults" and ("task-clock", *key[1:]) in counts}
    shown = table(*asked)
    assert expected and {row[1:4]: row.value for row in shown} == expected
    report = json.loads(nacre("report", *asked, "--json").stdout)
    assert [(value["metric"], value["value"]) for value in report["values"]] == [
        ("faults/ms", row.value) for row in shown]
    [ratio] = report["ratios"]
    assert (ratio["name"], ratio["dividend"], ratio["divisor"], ratio["value"]) == (
        "faults/ms", "page-faults", "task-clock",
        pytest.approx(1e6 * total(rows, "page-faults") / total(rows, "task-clock")))

    assert "page-faults and task-clock" in nacre(
        "export", *asked, "--format", "folded", "-o", tmp_path / "folded", status=1).stderr
    assert '1000000 * "page-faults" / "task-clock"' in nacre(
        "report", *asked, "--html", tmp_path / "page", status=1).stderr


@needs_perf
def test_both_kinds_of_core_count(tmp_path):
    totals = stat(tmp_path, "-e", "PAPI_TOT_INS,branches,page-faults", "taskset", "-c",
                  stand_in("hybrid")["FIRST_CPU"], KNOWN, "move", env=stand_in("hybrid"))
    for count in totals["events"].values():
        assert count == pytest.approx(15000, abs=2 * START)
    rows, _ = record(tmp_path, "instructions@100", "move", env=stand_in("hybrid"))
    assert total(rows, "instructions") == pytest.approx(15000, abs=START)
    vendors = nacre("stat", "-e", "L1D:REPLACEMENT", "true",
                    env={**stand_in("hybrid"), "LIBPFM_FORCE_PMU": "skx"})
    assert "one kind of core" in vendors.stderr


@needs_perf
def test_an_estimate_is_never_silent(tmp_path):
    result = nacre("stat", "-e", "instructions", KNOWN, "move", env=stand_in("crowded"))
    assert "scaled up" in result.stderr
    assert stat(tmp_path, "-e", "instructions", *mpirun("mpich", 2), KNOWN, "move",
                env=stand_in("crowded"))["multiplexed"]
    record(tmp_path, "instructions@100", "move", env=stand_in("crowded"))
    assert "estimates" in nacre("report", tmp_path / "run").stdout


@needs_perf
@pytest.mark.parametrize("events, is_told", [("page-faults", True), ("task-clock,faults:u", False)])
def test_stat_says_when_the_kernel_is_left_out(events, is_told):
    result = nacre("stat", "-e", events, "true", env=stand_in("denied"))
    assert ("kernel are left out" in result.stderr) == is_told
