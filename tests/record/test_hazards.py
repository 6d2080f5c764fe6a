"""A program behaves the same with and without the recorder, and is still measured."""

import pathlib
import re
import shutil

import pytest

from hazards import (FEWEST_SAMPLES, PROCESS_CASES, RUNTIME_CASES, RUNTIME_FLAGS, SIGNAL_CASES,
                     WAIT_CASES)
from support import nacre, run, table, total


@pytest.fixture
def signals(build):
    return build("signal_hazards.c", "-pthread", "-lm")


@pytest.fixture
def processes(build):
    return build("process_hazards.c", "-pthread", "-ldl")


@pytest.fixture
def notifications(build):
    return build("notifications.c", "-pthread", "-lrt")


def record(*command, options=()):
    """Returns what the recorder said and the report's rows."""
    recorded = nacre("record", "-o", "run", *options, *command)
    assert recorded.stdout == run(*command).stdout
    return recorded.stderr, table("run")


def check_undisturbed(*command, options=()):
    said, rows = record(*command, options=options)
    assert total(rows, "samples", under="work") >= FEWEST_SAMPLES
    assert "none dropped" in said
    assert "damaged" not in said and "killed" not in said and "CPU time is missing" not in said


@pytest.mark.parametrize("case", SIGNAL_CASES)
def test_signals_and_stacks(signals, case):
    check_undisturbed(signals, case)


@pytest.mark.parametrize("case", PROCESS_CASES)
def test_threads_and_processes(processes, case):
    check_undisturbed(processes, case)


@pytest.mark.parametrize("case", WAIT_CASES)
def test_waits_at_a_high_rate(build, case):
    check_undisturbed(build("wait_hazards.c", "-pthread"), case, options=["--rate", 10000])


def test_a_late_sample_ends_no_wait(build):
    result = nacre("record", "--rate", 2000, build("wait_hazards.c", "-pthread"), "late_samples")
    assert result.stdout.split() == ["0"] * 14


@pytest.mark.parametrize("case", RUNTIME_CASES)
def test_runtimes_and_the_loader(build, case):
    program = build("runtime_hazards.cc", *RUNTIME_FLAGS, compiler="c++")
    (program.parent / "private").mkdir(exist_ok=True)
    shutil.copy(build("plugin.c", "-shared", "-fPIC"), program.parent / "private/libplugin.so")
    check_undisturbed(program, case, options=["--rate", 5000])


@pytest.mark.parametrize("has_tool", [False, True])
def test_dlsym_keeps_its_callers_scope(build, has_tool):
    library = build("lookups.c", "-shared", "-fPIC", "-DLIBRARY", "-ldl")
    command = [build("lookups.c", "-ldl"), shutil.copy(library, "./plugin.so")]
    env = dict(LD_PRELOAD=str(library), ASAN_OPTIONS="verify_asan_link_order=0") if has_tool else {}
    expected = run(*command, env=env).stdout
    assert f"wrapped {has_tool:d}" in expected
    assert nacre("record", *command, env=env).stdout == expected


@pytest.mark.parametrize("options", [[], ["--rate", 5000]])
def test_a_program_under_address_sanitizer_runs(build, options):
    check_undisturbed(build("process_hazards.c", "-pthread", "-fsanitize=address"), "c11_thread",
                      options=options)


def test_a_program_under_thread_sanitizer_runs(build):
    program = build("process_hazards.c", "-pthread", "-fsanitize=thread", compiler="clang")
    if run(program, "work", status=None).returncode != 0:
        pytest.skip("ThreadSanitizer does not work on this kernel")
    check_undisturbed(program, "exit_with_threads_alive")
    nacre("record", program, "detached_threads")


def test_a_stack_beyond_the_bound_is_partial(signals):
    _, rows = record(signals, "deep_recursion")
    assert {row.path[0] for row in rows if "work" in row.path} == {"[partial]"}


def test_a_forked_child_is_a_process_of_its_own(processes):
    _, rows = record(processes, "forked")
    assert {row.rank for row in rows if "parent_work" in row.path} == {0}
    assert {row.rank for row in rows if "work" in row.path} == {1}


def test_short_threads_are_numbered_and_sampled_and_share_streams(processes):
    _, rows = record(processes, "short_threads")
    assert {row.thread for row in rows} == set(range(1001))
    assert total(rows, "samples", under="brief_work") >= 10
    # Most of these threads are never sampled. Each of the 1,000 works for half a millisecond.
    assert total(rows, "time", under="brief_work") > 0.6 * 0.5
    # With a stream each, they would take a page each.
    assert sum(log.stat().st_size for log in pathlib.Path("run/logs").iterdir()) < 1000 * 200


def test_the_time_of_a_thread_that_libc_starts_for_io_is_said_to_be_missing(notifications):
    said, _ = record(notifications, "asynchronous_io")
    assert "Over half of a process's CPU time is missing" in said


def test_the_callbacks_of_timers_are_recorded(notifications):
    _, rows = record(notifications, "timers")
    assert total(rows, "samples", under="work") > 0
    assert total(rows, "visits", under="usleep") == 41
    assert {row.thread for row in rows} == set(range(42))
    assert total(rows, "samples", under="work_and_nap") >= total(rows, "samples", under="work")


def test_each_of_many_callbacks_is_called_with_its_value(notifications):
    record(notifications, "many_functions")


def test_the_callback_of_a_message_queue_is_recorded(notifications):
    if not run(notifications, "message_queue").stdout:
        pytest.skip("this machine has no message queues")
    _, rows = record(notifications, "message_queue")
    assert total(rows, "visits", under="usleep") == 1


def test_a_program_that_the_loader_runs_as_a_command_has_its_names(notifications):
    loader = re.search(r"interpreter: (.*)\]", run("readelf", "-l", notifications).stdout)[1]
    _, rows = record(loader, notifications, "timers")
    assert total(rows, "samples", under="work") > 0


def test_sleeps_are_counted(signals):
    _, rows = record(signals, "sleeps")
    assert total(rows, "visits", under="usleep") == 200
    assert total(rows, "visits", under="nanosleep") == 200


def test_endless_naps_are_counted_in_little_space(processes):
    _, rows = record(processes, "nap_for_long")
    assert total(rows, "visits", under="usleep") == 10000
    assert sum(log.stat().st_size for log in pathlib.Path("run/logs").iterdir()) < 30_000


def test_a_library_at_a_reused_address_has_its_own_names(build, processes):
    plugins = [build("plugin.c", "-shared", "-fPIC", f"-DNAME={name}") for name in ("one", "two")]
    _, rows = record(processes, "reloaded", *plugins)
    for name in ("one", "two"):
        assert total(rows, "visits", under=name) == 1
        assert total(rows, "samples", under=name) >= 4


@pytest.mark.parametrize("case", ["no_descriptors_for_a_while", "small_files_only"])
def test_a_log_that_cannot_grow_is_reported_once(processes, case):
    said, rows = record(processes, case)
    assert said.count("the program runs on") == 1
    assert "none dropped" not in said
    assert 0 < total(rows, "visits", under="usleep") < 900
    assert total(rows, "samples", under="work") >= FEWEST_SAMPLES
