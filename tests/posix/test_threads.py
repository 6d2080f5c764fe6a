"""Pthreads: waits, who is blamed for them, and that locks behave as they do unmeasured."""

import os

import pytest

from recorded import Recorded
from support import nacre, run, total


@pytest.fixture
def record(built, tmp_path):
    return lambda case, **options: Recorded(
        tmp_path, built("threads.c", "-pthread"), case, **options)


def test_a_mutex_wait_is_blamed_on_the_work_under_the_lock(record):
    recorded = record("busy_holder")
    waited = total(recorded.rows, "pthread_lock_contention_mutex_lock", "queue_for_mutex")
    assert waited == pytest.approx(float(recorded.output), rel=0.2)
    blame = total(recorded.rows, "delay_lock")
    assert 0.5 * waited < blame <= 1.001 * waited
    assert total(recorded.rows, "delay_lock", "culprit") > 0.8 * blame
    assert total(recorded.rows, "delay_lock", "innocent") == 0
    finding = recorded.report["findings"][0]
    assert "culprit" in [frame["function"] for frame in finding["path"]]
    assert "keeps other threads waiting for a mutex in pthread_mutex_lock" in recorded.summary


def test_a_wait_inside_the_standard_library_is_placed_on_the_line_of_the_program(built, tmp_path):
    summary = Recorded(tmp_path, built("guarded.cc", "-pthread", compiler="clang++")).summary
    assert "in pthread_mutex_lock, from main::{lambda}  guarded.cc:9\n" in summary


def test_a_holder_is_blamed_for_its_calls_once_for_each_waiter(record):
    rows = record("sleeping_writer").rows
    waited = total(rows, "pthread_lock_contention_rwlock", "read_locked")
    assert waited > 0.4
    assert 0.7 * waited < total(rows, "delay_lock", "usleep") <= waited


def test_the_owner_of_a_recursive_mutex_does_not_wait_for_it(record):
    assert total(record("taken_again").rows, "visits|pthread_lock_contention.*") == 0


def test_a_barrier_wait_is_blamed_on_the_last_thread(record):
    rows = record("late_at_barrier").rows
    assert total(rows, "visits", "pthread_barrier_wait") == 10
    assert total(rows, "pthread_barrier_wait", "main") > 0.12
    assert total(rows, "delay_pthread_barrier", "culprit") > 0.1


def test_idle_threads_count_as_neither_waiting_nor_computing(record):
    recorded = record("idle_pool")
    assert total(recorded.rows, "pthread_lock_contention_conditional", "idle") > 0.15
    assert total(recorded.rows, "time", "pthread_join") > 0.1
    assert recorded.report["time"]["waiting"] < 0.05
    assert recorded.report["time"]["computing"] == pytest.approx(
        total(recorded.rows, "time", "work"), abs=0.1)
    assert recorded.report["time"]["computing"] > 0.14
    assert not {"TASKS", "THREADS"} & {row.path[0] for row in recorded.rows}
    for thread in range(3):
        times = [float(event[0]) for event in recorded.events if event[2] == str(thread)]
        assert sum(row.value for row in recorded.rows
                   if (row.metric, row.thread) == ("time", thread)
                   ) == pytest.approx(times[-1] - times[0], abs=1e-6)
    assert [event[2:] for event in recorded.events if event[3].startswith("thread_")] == [
        [thread, f"thread_{kind}", f"thread={other}"] for thread, kind, other in [
            ("0", "create", 1), ("0", "create", 2), ("0", "wait", 2), ("0", "wait", 1),
            ("1", "begin", 1), ("1", "end", 1), ("2", "begin", 2), ("2", "end", 2)]]


def test_the_critical_path_follows_a_join_but_not_to_a_helper(record):
    rows = record("idle_pool").rows
    assert total(rows, "critical_path", "work") > 0.14
    assert total(rows, "critical_path", "pthread_create") > 0
    main_thread = [row for row in rows if row.thread == 0]
    assert total(rows, "critical_path") == pytest.approx(total(main_thread, "time"), abs=1e-6)


def test_uncontended_locks_leave_no_record(record):
    assert {row.path[-1] for row in record("uncontended").rows
            if row.metric == "visits"} == {"pthread_create", "pthread_join"}


@pytest.mark.parametrize(
    "case", ["robust", "kinds", "timed", "shared", "cancelled", "old_condition"])
def test_locks_behave_as_they_do_unmeasured(record, built, case):
    assert run(built("threads.c", "-pthread"), case).stdout == record(case).output


def test_an_allocator_may_lock_and_read_before_the_recorder_starts(built, tmp_path):
    allocator = built("locking_allocator.c", "-shared", "-fPIC")
    recorded = Recorded(tmp_path, "env", f"LD_PRELOAD={allocator}",
                        built("threads.c", "-pthread"), "kinds")
    assert total(recorded.rows, "visits", "pthread_join") == 1


def test_threads_that_have_ended_hold_no_memory(record, built):
    unmeasured_kb = int(run(built("threads.c", "-pthread"), "crowd").stdout)
    # A few are kept as spares. A page for each of the 1,000 would be more.
    assert int(record("crowd").output) - unmeasured_kb < 1000 * 4


def report_of_joins(built, folder, case):
    program = built("joined.c", "-pthread", "-fno-optimize-sibling-calls")
    return Recorded(folder, program, case).report


def findings_of_joins(built, folder, case):
    return [finding for finding in report_of_joins(built, folder, case)["findings"]
            if finding["wait"] == "delay_pthread_join"]


@pytest.mark.parametrize("case, thread", [("uneven", 2), ("creator_is_last", 0)])
def test_joined_threads_with_uneven_work_get_a_finding(built, tmp_path, case, thread):
    finding = findings_of_joins(built, tmp_path, case)[0]
    assert (finding["function"], finding["threads"]) == ("extra", [thread])
    assert finding["seconds"] > 0.15 and finding["gain_seconds"] > 0.05


@pytest.mark.parametrize("case", ["with_helper", "in_background", "on_one_core"])
def test_threads_with_other_jobs_or_no_idle_core_are_not_uneven(built, tmp_path, case):
    assert findings_of_joins(built, tmp_path, case) == []


def test_forked_workers_with_uneven_work_get_a_note(built, tmp_path):
    report = report_of_joins(built, tmp_path, "uneven_children")
    if report["seconds"] > 2 or len(os.sched_getaffinity(0)) < 2:
        pytest.skip("for want of cores, the loss is a small part of the run")
    assert sum("have uneven work" in note for note in report["notes"]) == 1
    nacre("export", "--format", "otf2", "-o", tmp_path / "export", tmp_path / "run")
    assert "have uneven work" in nacre("report", tmp_path / "export").stdout
