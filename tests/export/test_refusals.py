"""What cannot be exported gets a clear message, and leaves everything as it was."""

import os
import resource
import shutil

import pytest

from support import MPIS, NACRE, mpirun, nacre, run

FORMATS = ["otf2", "pprof", "perfetto", "folded", "cube"]


def contents(folder):
    return {path: path.is_dir() or path.read_bytes() for path in folder.rglob("*")}


def refusal(folder, *arguments, status=1, **options):
    before = contents(folder)
    result = nacre("export", *arguments, status=status, cwd=folder, **options)
    assert contents(folder) == before and result.stderr.count("\n") == 1
    return result.stderr


@pytest.mark.parametrize("arguments, status, words", [
    ("--format svg -o x", 2, "otf2, perfetto, cube, pprof or folded, not 'svg'"),
    ("-o x", 2, "choose a --format"),
    ("--format cube", 2, "-o PATH"),
    ("--format otf2 -o x --metric time", 2, "--metric does not go with"),
    ("--format folded -o x --metric tiem", 1, "'time'"),
    ("--format perfetto -o x --from 2 --to 1", 2, "is empty"),
    ("--format otf2 -o x --from 1000", 1, "holds none of it"),
    ("--format cube -o .", 1, "Is a directory"),
    *((f"--format {name} -o no/x", 1, "cannot write no/x: No such file") for name in FORMATS)])
def test_bad_requests(tmp_path, traced, arguments, status, words):
    assert words in refusal(tmp_path, *arguments.split(), traced, status=status)


def failed_write(folder, name, source):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

    # An archive is abandoned with all its memory.
    return refusal(folder, "--format", name, "-o", "x", source, preexec_fn=limit_files,
                   env={"ASAN_OPTIONS": "detect_leaks=0"} if name == "otf2" else {})


@pytest.mark.parametrize("name", FORMATS)
def test_a_write_that_fails_leaves_nothing(tmp_path, traced, name):
    if name != "otf2":
        (tmp_path / "x").write_text("earlier")
    assert "cannot write x: File" in failed_write(tmp_path, name, traced)


def test_nor_does_one_beyond_the_buffer_of_the_otf2_library(tmp_path, build):
    flags = run("pkg-config", "--cflags", "--libs", "otf2").stdout.split()
    run(build("cc", "../bench/make_trace.c", *flags), tmp_path / "trace", "halo", 2, 800000)
    assert "cannot write x: File" in failed_write(tmp_path, "otf2", "trace")


@pytest.mark.parametrize("name, path", [
    ("folded", "run/manifest"), ("cube", "run/logs/new.log"), ("pprof", "link"), ("otf2", "run"),
    ("otf2", "run/logs/new"), ("otf2", "trace"), ("otf2", "trace/traces.otf2"),
    ("perfetto", "trace/traces.otf2"), ("cube", "trace/traces.def"),
    ("folded", "trace/traces/0.evt")])
def test_runs_and_traces_are_never_harmed(tmp_path, recorded, traced, name, path):
    shutil.copytree(recorded, tmp_path / "run")
    shutil.copytree(traced.parent, tmp_path / "trace")
    (tmp_path / "link").symlink_to("run/manifest")
    assert f"write {path}" in refusal(tmp_path, "--format", name, "-o", path, "run")


def test_an_export_may_lie_beside_a_runs_files(tmp_path, recorded):
    shutil.copytree(recorded, tmp_path / "run")
    nacre("export", "--format", "otf2", "-o", "run/otf2", cwd=tmp_path)
    nacre("export", "--format", "folded", "-o", "run/stacks", cwd=tmp_path)
    again = nacre("export", "--format", "folded", "-o", "/dev/stdout", "run/otf2", cwd=tmp_path)
    assert again.stdout == (tmp_path / "run" / "stacks").read_text()


@pytest.mark.parametrize("name", ["-", "/dev/stdout"])
def test_standard_output_is_added_to_and_not_replaced(export, traced, tmp_path, name):
    run("sh", "-c", 'echo first >log; "$@" >>log', "sh", NACRE, "export", "--format", "folded",
        "-o", name, traced, cwd=tmp_path)
    assert (tmp_path / "log").read_text() == "first\n" + export("folded", traced).read_text()


def test_workers_write_one_profile_and_fail_once(export, traced, tmp_path):
    command = *mpirun(MPIS[1], 2), NACRE, "export", traced, "--format"
    failure = run(*command, "otf2", "-o", tmp_path / "no" / "x", status=1)
    assert failure.stderr.count("nacre: cannot write") == 1 and not os.listdir(tmp_path)
    run(*command, "folded", "-o", tmp_path / "stacks")
    assert (tmp_path / "stacks").read_text() == export("folded", traced).read_text()
