"""`nacre counters` lists a library's events, and `nacre stat` totals a program's."""

import json
import signal

from support import BUILD, mpirun, nacre

BUILT = BUILD / "tests/sde"
PUBLISHER = BUILT / "sde_publisher"
OURS = {"LD_LIBRARY_PATH": str(BUILD / "lib/nacre/papi")}


def test_a_library_is_listed_through_its_hook():
    lines = nacre("counters", "libsde_example.so", cwd=BUILT).stdout.splitlines()
    name = "sde:::Lib_With_Recorder::simple_recording"
    assert [line.split()[0] for line in lines] == [
        name + suffix for suffix in ("", ":CNT", ":MIN", ":Q1", ":MED", ":Q3", ":MAX")]
    assert "one pseudo-random number for each step" in lines[0]
    listing = json.loads(nacre("counters", "--json", BUILT / "libsde_example.so", "median").stdout)
    assert [event["name"] for component in listing["components"]
            for event in component["events"]] == [name + ":MED"]


def test_what_cannot_be_listed_says_why():
    assert "No such file" in nacre("counters", "./libnone.so", status=1).stderr
    assert "has no papi_sde_hook_list_events" in nacre(
        "counters", BUILT / "libsde_plugin.so", status=1).stderr


def stat(folder, events, *command, **options):
    (folder / "tmp").mkdir()
    result = nacre("stat", "-e", events, "--json", "totals", *command, cwd=folder,
                   env={**OURS, "TMPDIR": str(folder / "tmp")}, **options)
    assert not list((folder / "tmp").glob("nacre*"))
    return json.loads((folder / "totals").read_text())["events"], result.stderr


def test_stat_totals_threads_and_children(tmp_path):
    totals, errors = stat(tmp_path, "sde:::pub::bumps,sde:::pub::steps,sde:::pub::bums", PUBLISHER,
                          "family", status=-signal.SIGKILL)
    assert totals == {"sde:::pub::bumps": 3 * (1 + 20 + 200000 + 7), "sde:::pub::steps": 42}
    assert "published no sde:::pub::bums" in errors


def test_stat_totals_ranks(tmp_path):
    totals, _ = stat(tmp_path, "sde:::pub::many,sde:::*::l*,sde:::pub::opaque", *mpirun("mpich", 3),
                     PUBLISHER, "few")
    assert totals == {"sde:::pub::many:CNT": 3, "sde:::pub::many:SUM": 1.5, "sde:::pub::level": -21,
                      "sde:::pub::opaque:CNT": 30}


def test_stat_refuses_a_quantile_before_the_program_starts():
    result = nacre("stat", "-e", "sde:::pub::few:MED", "echo", "started", status=1)
    assert "is no total" in result.stderr and not result.stdout
