"""Paths have the frames and lines that Python itself sees, with native ones in their places."""

import collections
import json
import pathlib
import re

import pytest

import support
from pythons import (FAMILIES, KNOWN, PROGRAMS, SOME, SYSTEM, UNKNOWN, Frame, each, identify,
                     line_of, names, need_module, record, setting)

SLEEPS = {"select", "clock_nanosleep", "usleep"}


def check_probes(folder, *command):
    """Returns the rows of the probes."""
    output, rows = record(folder, *command)
    expected = collections.Counter(tuple(Frame(*frame) for frame in json.loads(line))
                                   for line in output.splitlines())
    probes = [row for row in rows if row.metric == "visits" and row.path[-1].name in SLEEPS
              and "probe" in names(row)]
    found = collections.Counter()
    for row in probes:
        found[row.path[:-1]] += row.value
    assert (found - expected, expected - found) == ({}, {})
    return probes


def heaviest(rows, metric):
    """The path with most of the metrics that match. Waiting for a core is not the code's doing."""
    sums = collections.Counter()
    for row in rows:
        if re.fullmatch(metric, row.metric) and row.path[-1].name != "[off CPU]":
            sums[row.path] += row.value
    return sums.most_common(1)[0][0]


@each(KNOWN)
def test_every_construct_has_the_path_that_python_gives(tmp_path, python):
    probes = check_probes(tmp_path, python.path, "-S", PROGRAMS / "constructs.py")
    assert len(probes) > 100 and len({row.thread for row in probes}) == 4


@each(SOME)
def test_children_of_multiprocessing_have_their_paths(tmp_path, python):
    probes = check_probes(tmp_path, python.path, "-S", PROGRAMS / "processes.py")
    assert len({row.rank for row in probes}) == 4


def test_a_greenlet_is_the_root_of_its_paths(tmp_path):
    need_module("greenlet")
    probes = check_probes(tmp_path, SYSTEM, PROGRAMS / "greenlets.py")
    assert {names(row)[0] for row in probes} == {"<module>", "work"}


@each(FAMILIES)
def test_a_subinterpreter_lies_under_the_line_that_entered_it(tmp_path, python):
    _, rows = record(tmp_path, python.path, "-S", PROGRAMS / "subinterpreters.py")
    paths = {row.thread: [name.rpartition(".")[2] for name in names(row)[:-1]] for row in rows
             if row.metric == "visits" and row.path[-1].name in SLEEPS}
    if python.minor < 11:
        assert paths == {0: ["[partial]"], 1: ["[partial]"]}
    else:
        inside = ["outer", "<module>", "inner"]
        assert paths == {0: ["<module>", *inside],
                         1: ["_bootstrap", "_bootstrap_inner", "run", *inside]}


def test_a_virtual_environment_with_its_own_copy_works(tmp_path):
    support.run(SYSTEM, "-m", "venv", "--copies", "--without-pip", tmp_path / "venv")
    assert check_probes(tmp_path, tmp_path / "venv/bin/python", "-c",
                        f"import sys; sys.path += ['{PROGRAMS}']; import witness as w; w.probe()")


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    return support.compile_program("gcc", PROGRAMS / "native.c",
                                   tmp_path_factory.mktemp("native") / "native.so", "-shared",
                                   "-fPIC")


@each(FAMILIES)
def test_c_and_python_frames_are_in_true_order(tmp_path, python, library):
    _, rows = record(tmp_path, python.path, "-S", PROGRAMS / "mixed.py", library)
    path = ["<module>", "outer_in_c", "inner_in_c", "middle", "helper", "inner_in_c", "innermost"]
    inside = [row for row in rows if "innermost" in names(row)]
    assert {"samples", "visits"} <= {row.metric for row in inside}
    assert {tuple(names(row)[:len(path)]) for row in inside} == {tuple(path)}


def test_numpy_lies_between_its_caller_and_its_callback(tmp_path):
    need_module("numpy")
    script = ("import numpy, time\n"
              "def callback(x): time.sleep(1e-6)\n"
              "def caller(): numpy.frompyfunc(callback, 1, 1)(numpy.ones(3))\n"
              "caller()")
    _, rows = record(tmp_path, SYSTEM, "-c", script, env={"OPENBLAS_NUM_THREADS": "1"})
    (row,) = (row for row in rows if row.metric == "visits" and "callback" in names(row))
    assert names(row)[:2] == ["<module>", "caller"] and names(row)[-2] == "callback"
    between = names(row)[2:-2]
    assert row.value == 3 and between
    assert all(name.startswith(("_multiarray_umath", "PyUFunc")) for name in between)


@pytest.mark.parametrize("link", ["static", "loaded"])
def test_an_embedded_python_lies_between_its_host_and_its_callback(tmp_path, link):
    python = identify(SYSTEM)
    file = pathlib.Path(setting(python, "LIBPL"),
                        setting(python, "LIBRARY" if link == "static" else "LDLIBRARY"))
    if not file.exists():
        pytest.skip(f"there is no {file}")
    flags = ["-no-pie", "-Wl,-u,Py_BytesMain,-u,PyRun_SimpleString,-S", "-fno-lto", file, "-lm",
             "-lz", "-lexpat"] if link == "static" else []
    # Its name must not make it pass for the interpreter.
    host = support.compile_program("gcc", PROGRAMS / "embed.c", tmp_path / "python_host",
                                   "-rdynamic", *flags)
    script = "import ctypes\ndef script(): ctypes.CDLL(None).service()\nscript()"
    _, rows = record(tmp_path, host, script, *([file] if link == "loaded" else []))
    calls = [(names(row), row.value) for row in rows
             if row.metric == "visits" and "usleep" in names(row)]
    assert calls == [(["main", "run_script", "<module>", "script", "service", "usleep"],
                      1 if link == "static" else 2)]


@each(SOME)
def test_a_wait_for_the_gil_is_blamed_on_the_line_that_holds_it(tmp_path, python):
    program = PROGRAMS / "gil.py"
    _, rows = record(tmp_path, python.path, "-S", program)
    waiting = sum(row.value for row in rows if row.metric == "runtime_lock_contention"
                  and Frame("ticker", "gil.py", line_of(program, "waits for it")) in row.path)
    assert waiting > 0.03
    assert heaviest(rows, "delay_lock")[-1] == Frame("hog", "gil.py", line_of(program, "holds it"))


def test_an_mpi4py_wait_is_blamed_on_the_python_line_that_caused_it(tmp_path):
    need_module("mpi4py")
    program = support.ROOT / "examples" / "python" / "particles.py"
    _, rows = record(tmp_path, *support.mpirun("openmpi", 2), SYSTEM, program, 10)
    caller = Frame("total_energy", program.name, line_of(program, "allreduce"))
    assert heaviest(rows, "mpi_latesender")[-2] == caller
    *_, main, cause = heaviest(rows, "delay_latesender.*")
    assert main == Frame("main", program.name, line_of(program, "  collide("))
    assert cause.name == "collide" and line_of(program, "Every pair") - cause.line in (0, 1)


@each(UNKNOWN)
def test_an_unknown_python_has_physical_frames_and_the_report_says_so(tmp_path, python):
    _, rows = record(tmp_path, python.path, "-S", "-c", "import time; time.sleep(1e-6)")
    assert rows == [row for row in rows if "<module>" not in names(row)]
    assert any("PyEval_EvalFrame" in name for row in rows for name in names(row))
    assert "unknown version or build of Python" in support.nacre("report", tmp_path / "run").stdout


def test_a_future_python_is_unknown(tmp_path):
    source = tmp_path / "future.c"
    source.write_text("#include <unistd.h>\n"
                      "const unsigned long Py_Version = 0x036300f0;\n"
                      "int PyEval_EvalCode(void) { return usleep(1) + 1; }\n"
                      "int main(void) { return PyEval_EvalCode() - 1; }\n")
    program = support.compile_program("gcc", source, tmp_path / "python3.99", "-rdynamic", "-O0")
    _, rows = record(tmp_path, program)
    assert ["main", "PyEval_EvalCode", "usleep"] in map(names, rows)
    assert "python3.99 is an unknown version" in support.nacre("report", tmp_path / "run").stdout


@each(SOME)
def test_a_wait_for_a_lock_has_its_python_line(tmp_path, python):
    script = ("import _thread\nlock = _thread.allocate_lock()\nlock.acquire()\n"
              "lock.acquire(timeout=0.05)")
    _, rows = record(tmp_path, python.path, "-S", "-c", script)
    (row,) = (row for row in rows if row.metric == "pthread_lock_contention_conditional")
    assert row.path[:-1] == (Frame("<module>", "<string>", 4),) and row.value > 0.04


def test_the_summary_counts_time_in_libraries_for_the_calling_line(tmp_path):
    need_module("numpy")
    script = ("import fractions, numpy, time\n"
              "def standard(): sum(fractions.Fraction(1, i % 9 + 1) for i in range(1000))\n"
              "def stripped(): numpy.sort(numpy.arange(1e5)[::-1])\n"
              "for work in standard, stripped:\n"
              "    end = time.monotonic() + 0.2\n"
              "    while time.monotonic() < end: work()")
    record(tmp_path, SYSTEM, "-c", script, env={"OPENBLAS_NUM_THREADS": "1"})
    report = support.nacre("report", tmp_path / "run").stdout
    computing = int(re.search(r"Computing (\d+)%", report)[1])  # less, on crowded cores
    for line in 2, 3:
        share = sum(map(int, re.findall(rf"<string>:{line} +(\d+)%", report)))
        assert share >= 0.15 * computing, report
    # A sample that hits a library while it is loaded may have no Python line to go to.
    assert not re.search(r"fractions\.py|\+0x\S*\s+\d\d%", report), report


def test_the_importers_own_frames_are_left_out(tmp_path):
    (tmp_path / "slow.py").write_text("import time; time.sleep(0.02)")
    record(tmp_path, SYSTEM, "-Bc", "import slow", env={"PYTHONPATH": str(tmp_path)})
    paths = [row.path for row in support.table(tmp_path / "run") if "sleep" in row.path[-1]]
    assert paths and all(path[:2] == ("<module>", "<module>") for path in paths), paths
