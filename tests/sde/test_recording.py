"""`nacre record` finds software-defined events with no option, and the report shows them."""

import json
import random
import re
import signal

import pytest

from support import BUILD, NACRE, TESTS, compile_program, mpirun, nacre, run, table, total

BUILT = BUILD / "tests/sde"
OURS = {"LD_LIBRARY_PATH": str(BUILD / "lib/nacre/papi")}


class Run:
    def __init__(self, folder, *command, env=OURS, options=(), status=0):
        self.path = folder / "run"
        self.output = nacre("record", "-o", self.path, *options, *command, env=env,
                            status=status).stdout
        self.report = json.loads(nacre("report", self.path, "--json").stdout)
        self.events = {event["name"].removeprefix("sde:::"): event
                       for event in self.report["sde"]["events"]}
        self.totals = {name: event["total"] for name, event in self.events.items()}
        self.lost = {match[1] for note in self.report["notes"]
                     if (match := re.match("sde:::(.*) may lack", note))}


def publish(folder, part, **options):
    return Run(folder, BUILT / "sde_publisher", part, **options)


@pytest.fixture(scope="module")
def phases(tmp_path_factory):
    return publish(tmp_path_factory.mktemp("phases"), "phases")


def test_increments_are_charged_to_the_paths_that_made_them(phases):
    rows = table(phases.path)
    assert {row.path[-2:]: row.value for row in rows if row.metric == "sde:::pub::bumps"} == {
        ("first_phase", "bump"): 3000, ("second_phase", "bump"): 30}
    assert phases.events["pub::bumps"]["description"] == 'three "at" a time'


def test_a_variable_is_charged_to_the_code_that_was_running(phases):
    rows, steps = table(phases.path), int(phases.output)
    assert total(rows, "sde:::pub::steps") == phases.totals["pub::steps"] == steps
    assert total(rows, "sde:::pub::steps", under="first_phase") > 0.7 * steps


def test_a_window_without_an_end_has_a_course_as_long_as_the_run(phases):
    report = json.loads(nacre("report", phases.path, "--json", "--from", 1e-6).stdout)
    step = phases.report["sde"]["step_seconds"]
    assert report["sde"]["step_seconds"] == pytest.approx(step, rel=0.01)


def test_groups_follow_their_members(phases):
    steps = int(phases.output)
    assert phases.totals["pub::sum"] == total(table(phases.path), "sde:::pub::sum") == steps + 3030
    assert phases.totals["pub::least"] == min(steps, 3030)


def test_the_course_of_an_event_lies_beside_what_ran(phases):
    depth, running = phases.events["pub::depth"], phases.report["sde"]["running"]
    assert depth["total"] == depth["distribution"]["max"] == 50
    assert depth["distribution"]["min"] == 5
    for name, level in ("first_phase", 5), ("second_phase", 50):
        levels = [value for value, code in zip(depth["course"], running) if code == name]
        assert levels[len(levels) // 2] == pytest.approx(level)
    bumps = [gain for gain in phases.events["pub::bumps"]["course"] if gain]
    assert sum(bumps) == 3030 and bumps[-1] <= 30


def test_the_summary_and_the_trace_show_them(phases):
    summary = nacre("report", phases.path).stdout
    assert re.search(r"pub::bumps +3,030 .*█.*\n +99% in bump +publisher.c:\d+, from first_phase",
                     summary)
    assert re.search(r"Running meanwhile +[a-z.]{32}\n.*first_phase.*second_phase", summary)
    assert re.search(r"counter.*sde:::pub::depth.*\b50\b", nacre("dump", phases.path).stdout)


@pytest.mark.parametrize("options", [(), ("--profile",)])
def test_recorders_have_their_distributions(tmp_path, libsde, options):
    recorded = publish(tmp_path, "collections", env=libsde, options=options)
    assert recorded.totals == {
        "pub::bumps": 0, "pub::few": 10, "pub::many": 200000, "pub::opaque": 10, "pub::level": -7,
        "pub::set\t\033[0m:INSERTED": 10, "pub::set\t\033[0m:REMOVED": 1}
    assert recorded.events["pub::few"]["distribution"] == dict(
        min=1, q1=3, median=6, q3=8, max=10, mean=5.5, sum=55, exact=True)
    assert recorded.events["pub::opaque"]["distribution"] is None
    many = recorded.events["pub::many"]["distribution"]
    assert (many["min"], many["max"], many["exact"]) == (0.5, 100000, False)
    assert many["sum"] == pytest.approx(200000 * 200001 / 4, rel=1e-8)
    assert [many["q1"], many["median"], many["q3"]] == pytest.approx(
        [25000, 50000, 75000], abs=2500)
    assert "\033" not in nacre("report", recorded.path).stdout


def test_nothing_is_lost_to_forks_threads_or_a_kill(tmp_path, libsde):
    recorded = publish(tmp_path, "family", env=libsde, status=-signal.SIGKILL)
    found = {}
    for row in table(recorded.path):
        if row.metric.startswith("sde"):
            key = row.metric.removeprefix("sde:::pub::"), row.rank, row.thread
            found[key] = found.get(key, 0) + row.value
    assert found == {("bumps", 0, 0): 3, ("bumps", 0, 1): 300000, ("bumps", 0, 2): 300000,
                     ("bumps", 0, 3): 21, ("bumps", 1, 0): 60,
                     ("steps", 0, 0): 40, ("steps", 1, 0): 2}
    assert len({nacre("report", recorded.path, "--json", "--threads", count).stdout
                for count in (1, 3)}) == 1


def test_callbacks_are_read_without_the_program_noticing(tmp_path):
    recorded = publish(tmp_path, "callbacks")
    assert recorded.output == "0 calls, 0 signals, child -1\n"
    assert (recorded.totals["pub::noisy"], recorded.totals["pub::bumps"]) == (77, 0)
    assert recorded.lost == {"pub::crashes", "pub::locked"}


def test_a_variable_that_has_gone_gives_no_false_value(tmp_path):
    recorded = publish(tmp_path, "vanishing")
    assert {name: value for name, value in recorded.totals.items() if value} == {"pub::kept": 12}
    assert recorded.lost == {"pub::mapped", "pub::freed", "pub::freed too", "pub::local"}


def test_a_program_that_only_sleeps_has_a_course(tmp_path):
    recorded = publish(tmp_path, "naps")
    for name in "pub::steps", "pub::bumps":
        assert sum(gain > 0 for gain in recorded.events[name]["course"]) >= 3


@pytest.mark.parametrize("way", [[], ["deep"]])
def test_a_library_may_come_late_and_go_early(tmp_path, libsde, way):
    command = BUILT / "sde_host", BUILT / "libsde_plugin.so", *way
    recorded = Run(tmp_path, *command, env=libsde)
    assert recorded.output == run(*command, env=libsde).stdout == (
        "weak 0, found 0\nloaded 0\nloaded 0\n")
    assert recorded.totals == {"plugin::variable": 42, "plugin::callback": 84,
                               "plugin::created": 10, "host::created": 9}
    assert not recorded.lost


def test_a_program_that_reads_its_own_events_reads_the_same(tmp_path, system_reader):
    recorded = Run(tmp_path, system_reader, env={})
    assert recorded.output == run(system_reader).stdout
    assert (recorded.totals["own::created"], recorded.totals["own::variable"]) == (55, 20)
    assert recorded.events["own::values"]["distribution"]["median"] == 6


def test_ranks_threads_and_calls_have_their_own_paths(tmp_path):
    program = compile_program("mpicc.openmpi", TESTS / "sde/hybrid.c", tmp_path / "hybrid",
                              "-fopenmp", f"-I{BUILD}/include/nacre/papi",
                              f"-L{OURS['LD_LIBRARY_PATH']}", "-lsde")
    recorded = Run(tmp_path, *mpirun("openmpi", 2), program)
    assert recorded.totals == {"hybrid::in_region": 4000, "hybrid::in_polls": 100000,
                               "hybrid::probes": 100000, "hybrid::in_call": 1}
    rows = table(recorded.path)
    assert total(rows, "sde:::hybrid::in_region", under="region", rank=1) == 2000
    assert total(rows, "sde:::hybrid::in_call", under="MPI_Reduce") == 1
    assert total(rows, "visits", under="MPI_Iprobe") == 100000
    shared = run(*mpirun("openmpi", 2), NACRE, "report", recorded.path, "--json").stdout
    assert json.loads(shared)["sde"] == recorded.report["sde"]


def test_a_window_has_its_own_totals(phases):
    middle = phases.report["seconds"] / 2
    early, late = (
        {event["name"]: event["total"] for event in
         json.loads(nacre("report", phases.path, "--json", option, middle).stdout)["sde"]["events"]}
        for option in ("--to", "--from"))
    for name in "pub::bumps", "pub::steps", "pub::sum":
        assert early[f"sde:::{name}"] + late[f"sde:::{name}"] == phases.totals[name]
    assert late["sde:::pub::bumps"] < 3000


def test_huge_values_raise_no_overflow_in_the_program(tmp_path):
    path = publish(tmp_path, "huge").path
    assert total(table(path), "sde:::pub::best:CNT") == 100
    said = nacre("report", path).stdout
    assert "sum 0" not in said and "The sum of sde:::pub::best is past" in said


def test_a_damaged_log_does_not_crash_the_report(tmp_path):
    recorded = publish(tmp_path, "few")
    log, = (recorded.path / "logs").iterdir()
    whole, chance = log.read_bytes(), random.Random(1)
    used = [place for place in range(4096, len(whole)) if whole[place]]
    for turn in range(30):
        damaged = bytearray(whole)
        for place in chance.sample(used, 3):
            damaged[place] = chance.choice([0, 1, 2, 3, 127, 255])
        log.write_bytes(damaged)
        result = nacre("report", recorded.path, *["--json"][:turn % 2], status=None,
                       errors="replace")
        assert result.returncode in (0, 1) and "Sanitizer" not in result.stderr


def test_a_static_libsde_is_named_and_no_other(tmp_path, phases):
    assert not any("statically" in note for note in phases.report["notes"])
    notes = Run(tmp_path, BUILT / "sde_publisher_static", "phases").report["notes"]
    assert any("libsde linked in statically" in note for note in notes)
