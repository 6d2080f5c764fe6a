"""The kinds, fields and links that the trace library gives, as list_trace prints them."""

import collections
import json
import re
import types

import _otf2 as otf2
import pytest

from support import BUILD, REFERENCE, ROOT, TESTS, compile_program, mpirun, nacre, run
from tracing import NO_ROOT, TICK, WORLD, CountingTrace, RandomProgram, parallel_region

PROGRAMS = BUILD / "tests" / "library"
OPENMP = otf2.PARADIGM_OPENMP


def listing(path, *options):
    """{"event": [...], "region": [...], ...}"""
    found = collections.defaultdict(list)
    for line in run(PROGRAMS / "list_trace", path, *options).stdout.splitlines():
        item = json.loads(line)
        found[item.pop("is")].append(types.SimpleNamespace(**item))
    return found


def of_kind(listed, kind):
    return [event for event in listed["event"] if event.kind == kind]


def place(event):
    return [event.location, event.index]


def frames(listed, path):
    if path is None:
        return []
    node = listed["call_path"][path]
    return frames(listed, node.parent) + [listed["region"][node.region].name]


def add_messages(trace):
    reversed_world = trace.communicator([1, 0])
    trace[0].send(0, 20, tag=3, size=40, communicator=reversed_world)
    trace[1].call("MPI_Probe", 20).receive(1, 25, tag=3, size=40, communicator=reversed_world)
    trace[0].isend(1, 1, size=16).call("MPI_Test", 30, end=[("MpiRequestTest", 1)])
    trace[0].call("MPI_Wait", 40, end=[("MpiIsendComplete", 1)])
    trace[1].irecv(1).irecv(2).call("MPI_Wait", 45, end=[("MpiIrecv", 0, WORLD, 0, 16, 1)])
    trace[1].call("MPI_Wait", 46, end=[("MpiRequestCancelled", 2)])
    for rank in trace:
        rank.collective("MPI_Bcast", 50, root=0, sent=4, received=6, communicator=reversed_world)


def add_threads(trace):
    team = trace.team()

    def body(number, thread):
        if number == 1:
            thread.add("ThreadAcquireLock", OPENMP, 4, 1)
            thread.add("ThreadReleaseLock", OPENMP, 4, 1)
            thread.add("ThreadTaskCreate", team, 1, 1)
            thread.add("ThreadTaskSwitch", team, 1, 1)
            thread.work("task", 5)
            thread.add("ThreadTaskComplete", team, 1, 1)
            thread.add("ThreadTaskSwitch", team, 1, 0)

    parallel_region([trace[0], trace.thread(0)], team, body)
    pthreads, created = trace.team(), trace.thread(1)
    trace[1].call("pthread_create", 60, start=[("ThreadCreate", pthreads, 8)])
    created.now = 60
    created.add("ThreadBegin", pthreads, 8)
    created.work("worker", 5).add("ThreadEnd", pthreads, 8)
    trace[1].call("pthread_join", 70, end=[("ThreadWait", pthreads, 8)])


def add_windows(trace):
    shared, device = trace.window(), trace.window(trace.team())
    rank, level = trace[0], otf2.RMA_SYNC_LEVEL_PROCESS
    rank.call("MPI_Win_lock", 100, end=[("RmaRequestLock", shared, 1, 0, otf2.LOCK_EXCLUSIVE)])
    for window in (shared, device):
        rank.call("copy", rank.now + 5,
                  start=[("RmaPut", window, 1, 64, 1), ("RmaGet", window, 1, 32, 2)],
                  end=[("RmaOpCompleteBlocking", window, 2), ("RmaOpCompleteBlocking", window, 1)])
    rank.call("MPI_Win_unlock", 120, end=[("RmaReleaseLock", shared, 1, 0)])
    rank.call("MPI_Win_wait", 130, end=[("RmaGroupSync", level, shared, trace.group([1]))])
    rank.call("MPI_Win_fence", 140, start=[("RmaCollectiveBegin",)],
              end=[("RmaCollectiveEnd", otf2.COLLECTIVE_OP_BARRIER, level, shared, NO_ROOT, 0, 0)])


@pytest.fixture(scope="module", name="written")
def trace_of_every_kind(tmp_path_factory):
    trace = CountingTrace(2).start()
    add_messages(trace)
    add_threads(trace)
    add_windows(trace)
    trace[1].add("Metric", 0, [otf2.TYPE_DOUBLE], [otf2.MetricValue(floating_point=2.5)])
    return trace, listing(trace.finish().write(tmp_path_factory.mktemp("kinds") / "trace"))


@pytest.fixture(scope="module", name="recorded")
def recorded_run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("recorded")
    program = compile_program("mpicc.mpich", TESTS / "library" / "exchange.c", folder / "exchange")
    nacre("record", "-o", folder / "run", *mpirun("mpich", 2), program)
    return listing(folder / "run")


def test_every_kind_in_the_header_comes_from_some_input(written, recorded):
    header = (ROOT / "include" / "nacre" / "trace.h").read_text()
    kinds = header[header.index("enum nacre_event_type {"):header.index("NACRE_GROUP_ALL,")]
    assert {event.kind for event in written[1]["event"] + recorded["event"]} == {
        name.lower() for name in re.findall(r"^ +NACRE_(\w+),", kinds, re.MULTILINE)}


def test_the_events_are_the_records_and_no_others(written):
    trace, listed = written
    for number, (_, rank, location) in enumerate(trace.locations()):
        events = [event for event in listed["event"] if event.location == number]
        assert listed["location"][number].process == rank
        assert [event.index for event in events] == list(range(len(location.records)))
        assert [round(event.time / TICK) for event in events] == [r[0] for r in location.records]


def test_groups_hold_their_kinds(written, recorded):
    members = collections.defaultdict(set)
    for event in written[1]["event"] + recorded["event"]:
        assert "group_all" in event.groups
        for group in event.groups.split()[1:]:
            members[group.removeprefix("group_")].add(event.kind.removeprefix("mpi_"))
    assert members == {
        "enter": {"enter", "enter_call_site"},
        "send": {"send", "send_request"}, "receive": {"receive", "receive_complete"},
        "begin": {"collective_begin", "rma_collective_begin"},
        "end": {"collective_end", "rma_collective_end"},
        "nonblocking": {"send_request", "send_complete", "receive_request", "receive_complete",
                        "request_tested", "cancelled"}}


@pytest.mark.parametrize("kind, fields", [
    ("mpi_send", dict(peer=1, peer_rank=0, tag=3, bytes_sent=40, request=None)),
    ("mpi_receive", dict(peer=0, peer_rank=1, tag=3, bytes_received=40, request=None)),
    ("mpi_request_tested", dict(peer=1, bytes_sent=16)),
    ("mpi_collective_end", dict(peer=1, peer_rank=0, bytes_sent=4, bytes_received=6)),
    ("thread_fork", dict(count=2)), ("thread_begin", dict(object=8)),
    ("thread_acquire_lock", dict(count=1)),
    ("mpi_rma_put_end", dict(window=0, peer=1, bytes_sent=64, request=1)),
    ("rma_get_start", dict(window=1, peer=None, communicator=None, bytes_received=32)),
    ("mpi_rma_lock", dict(window=0, peer=1, is_exclusive=1)),
    ("mpi_rma_group_sync", dict(window=0, ends_epoch=1)),
    ("counter_value", dict(counter=0, reading=2.5))])
def test_events_have_their_fields(written, kind, fields):
    event = of_kind(written[1], kind)[0]
    assert {name: getattr(event, name) for name in fields} == fields


def test_definitions_are_those_written(written):
    _, listed = written
    communicator = listed["communicator"][of_kind(listed, "mpi_send")[0].communicator]
    assert listed["group"][communicator.group].processes == [1, 0]
    assert listed["group"][of_kind(listed, "mpi_rma_group_sync")[0].group].processes == [1]
    assert [window.communicator is None for window in listed["window"]] == [False, True]
    assert [(counter.name, counter.unit) for counter in listed["counter"]] == [("joules", "joules")]
    assert [(location.thread, location.host) for location in listed["location"]] == [
        (0, "node"), (1, "node")] * 2
    assert all(region.is_mpi == region.name.startswith("MPI_") for region in listed["region"])
    paths = [frames(listed, path) for path in range(len(listed["call_path"]))]
    assert ["main", "!$omp parallel", "!$omp implicit barrier"] in paths
    assert [path for path in paths if path[-1] == "task"] == [["TASKS", "task"]]


@pytest.mark.parametrize("first, forward, last, back", [
    ("mpi_send", "receive", "mpi_receive", "send"),
    ("mpi_send_request", "receive", "mpi_receive_complete", "send"),
    ("mpi_send_request", "completion", "mpi_send_complete", "request"),
    ("mpi_receive_request", "completion", "mpi_receive_complete", "request")] + [
    (stem + start, "end", stem + "end", "begin") for stem, start in [
        ("mpi_collective_", "begin"), ("mpi_rma_collective_", "begin"), ("rma_put_", "start"),
        ("rma_get_", "start"), ("mpi_rma_put_", "start"), ("mpi_rma_get_", "start")]])
def test_links_lead_there_and_back(written, first, forward, last, back):
    one, other = of_kind(written[1], first)[0], of_kind(written[1], last)[0]
    assert getattr(one, "to_" + forward) == place(other)
    assert getattr(other, "to_" + back) == place(one)


def test_a_cancelled_request_completes_and_has_no_message(written):
    request = of_kind(written[1], "mpi_receive_request")[1]
    cancelled, = of_kind(written[1], "mpi_cancelled")
    assert request.to_completion == place(cancelled) and request.request == cancelled.request
    assert not hasattr(request, "to_send")
    assert not hasattr(of_kind(written[1], "mpi_send")[0], "to_completion")


def assert_calls_are_linked(listed):
    stacks = collections.defaultdict(list)
    for event in listed["event"]:
        stack = stacks[event.location]
        if "group_enter" in event.groups:
            stack.append(event)
        assert getattr(event, "to_enter", None) == (place(stack[-1]) if stack else None)
        assert getattr(event, "to_caller", None) == (place(stack[-2]) if stack[1:] else None)
        if event.kind == "leave":
            assert stack[-1].to_leave == event.to_leave == place(event)
            assert stack.pop().call_path == event.call_path
    assert not any(stacks.values())


def test_calls_are_linked(written, recorded):
    assert_calls_are_linked(written[1])
    assert_calls_are_linked(recorded)


def test_a_recorded_run_has_call_sites_sizes_and_samples(recorded):
    (send,), (receive,) = of_kind(recorded, "mpi_send"), of_kind(recorded, "mpi_receive")
    assert send.to_receive == place(receive) and receive.bytes_received == 24
    enter, = [event for event in recorded["event"] if place(event) == send.to_enter]
    assert frames(recorded, enter.call_path) == ["main", "MPI_Send"]
    site = recorded["call_site"][enter.call_site]
    source = TESTS / "library" / "exchange.c"
    assert site.file.endswith(source.name) and site.callee == enter.region
    assert "MPI_Send(" in source.read_text().splitlines()[site.line - 1]
    assert any(frames(recorded, sample.call_path)[0] == "main"
               for sample in of_kind(recorded, "sample"))


def test_replay_errors_and_sized_structs(tmp_path):
    anchor = RandomProgram(1, ranks=5, threads=2).run(steps=80).write(tmp_path / "trace")
    run(PROGRAMS / "library_contract", anchor)


def test_clocks_are_aligned_on_request(tmp_path):
    trace = RandomProgram(2, ranks=2).run(steps=30)
    trace.hosts[1], trace.clocks[1] = "other", lambda time: time + 50000
    anchor = trace.write(tmp_path / "trace")

    def early_arrivals(*options):
        events = listing(anchor, *options)["event"]
        times = {tuple(place(event)): event.time for event in events}
        return sum(event.time < times[tuple(event.to_send)] for event in events
                   if "group_receive" in event.groups)

    assert early_arrivals() > 0
    assert early_arrivals("aligned") == 0


def test_a_missing_file_is_named_and_the_rest_is_read(tmp_path):
    anchor = RandomProgram(3, ranks=3).run(steps=30).write(tmp_path / "trace")
    (tmp_path / "trace" / "traces" / "1.evt").unlink()
    listed = listing(anchor)
    assert any("1.evt" in note.text for note in listed["note"])
    assert [location.events > 0 for location in listed["location"]] == [True, False, True]
    assert all(hasattr(send, "to_receive") == (send.peer != 1)
               for send in listed["event"] if "group_send" in send.groups)


RECORDS = {"MPI_SEND": "mpi_send", "MPI_RECV": "mpi_receive", "MPI_ISEND": "mpi_send_request",
           "MPI_IRECV": "mpi_receive_complete", "MPI_COLLECTIVE_END": "mpi_collective_end",
           "RMA_PUT": "(mpi_)?rma_put_start", "RMA_GET": "(mpi_)?rma_get_start",
           "RMA_OP_COMPLETE_BLOCKING": ".*rma_..t_end", "RMA_GROUP_SYNC": "mpi_rma_group_sync",
           "THREAD_FORK": "thread_fork", "THREAD_TEAM_END": "thread_team_end"}


@pytest.mark.parametrize("case", ["casita_10_scorep_mpi_tags", "random_rma_6", "random_hybrid_4x3"])
def test_counts_are_those_of_otf2_print(case):
    anchor = REFERENCE / "oracle" / case / "traces.otf2"
    if not anchor.exists():
        pytest.skip(f"no traces in {REFERENCE}")
    printed = collections.Counter(re.findall(r"^\w+", run("otf2-print", anchor).stdout, re.M))
    listed = listing(anchor)
    kinds = collections.Counter(event.kind for event in listed["event"])
    for record, pattern in RECORDS.items():
        assert sum(kinds[kind] for kind in kinds if re.fullmatch(pattern, kind)) == printed[record]
    assert_calls_are_linked(listed)
