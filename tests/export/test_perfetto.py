"""Perfetto's trace, as protoc decodes it, agrees with the table."""

import collections
import os
import pathlib

import pytest

from readers import ODD_NAMES, by_key, close_to, decode, one
from support import MPIS, NACRE, REFERENCE, mpirun, run, table, total
from tracing import TICK, Trace

SCHEMA = pathlib.Path(os.environ.get("NACRE_PERFETTO_PROTO",
                                     pathlib.Path(__file__).with_name("perfetto.proto")))
Slice = collections.namedtuple("Slice", "track path place begin end facts")


class Timeline:
    """Follows the packets as Perfetto does: whatever one refers to must have been defined."""

    def __init__(self, path):
        self.slices, self.samples = [], collections.Counter()
        self.readings = collections.defaultdict(list)
        self.tracks, self.ranks, self.places, self.sequences = {}, {}, {}, {}
        self.open = collections.defaultdict(list)
        self.flows = collections.defaultdict(list)
        for packet in decode(SCHEMA, "perfetto.protos.Trace", path.read_bytes())["packet"]:
            self.take(packet)
        assert not any(self.open.values())

    def take(self, packet):
        sequence = one(packet, "trusted_packet_sequence_id")
        if one(packet, "sequence_flags") & 1:
            defaults = one(one(packet, "trace_packet_defaults"), "track_event_defaults")
            self.sequences[sequence] = {"track": one(defaults, "track_uuid")}
        known = self.sequences[sequence]
        for data in packet["interned_data"]:
            known.update({(kind, one(entry, "iid")): entry
                          for kind, entries in data.items() for entry in entries})
        for track in packet["track_descriptor"]:
            self.define(track)
        for sample in packet["perf_sample"]:
            frames = [known["frames", frame] for frame
                      in known["callstacks", one(sample, "callstack_iid")]["frame_ids"]]
            assert all(("mappings", one(frame, "mapping_id")) in known for frame in frames)
            path = tuple(one(known["function_names", one(frame, "function_name_id")], "str")
                         for frame in frames)
            self.samples[("samples", path, *self.places[one(sample, "tid")])] += 1
        for event in packet["track_event"]:
            self.add(known, one(packet, "timestamp") / 1e9, event)

    def define(self, track):
        for process in track["process"]:
            self.ranks[one(process, "pid")] = int(one(process, "process_name").split()[1])
        for thread in track["thread"]:
            place = self.ranks[one(thread, "pid")], one(thread, "tid") - one(thread, "pid")
            self.places[one(thread, "tid")] = place
            self.tracks[one(track, "uuid")] = "calls", place
        for parent in track["parent_uuid"]:
            self.tracks[one(track, "uuid")] = one(track, "name"), self.tracks[parent][1]

    def add(self, known, time, event):
        track, place = self.tracks[one(event, "track_uuid") or known["track"]]
        kind, stack = one(event, "type"), self.open[track, place]
        facts = {one(known["debug_annotation_names", one(fact, "name_iid")], "name"):
                 one(known["debug_annotation_string_values", one(fact, "string_value_iid")], "str")
                 if fact["string_value_iid"] else one(fact, "uint_value")
                 for fact in event["debug_annotations"]}
        if kind == "TYPE_COUNTER":
            self.readings[track, place].append(float(one(event, "double_counter_value")))
        elif kind == "TYPE_SLICE_END":
            path = tuple(name for name, _, _ in stack)
            _, begin, facts = stack.pop()
            assert begin <= time
            self.slices.append(Slice(track, path, place, begin, time, facts))
        elif kind == "TYPE_SLICE_BEGIN":
            stack.append((one(known["event_names", one(event, "name_iid")], "name"), time, facts))
        for flow in event["flow_ids"] + event["terminating_flow_ids"]:
            self.flows[flow].append((time, place[0], stack[-1][0], facts))


def test_a_flow_leads_from_each_send_to_its_receive(export, tmp_path):
    trace = Trace(2).start()
    trace[1].send(0, until=20, tag=7, size=64).send(0, until=30, tag=7, size=8)
    trace[0].receive(1, until=40, tag=7, size=64).receive(1, until=50, tag=7, size=8)
    flows = Timeline(export("perfetto", trace.finish().write(tmp_path / "trace"))).flows
    assert sorted(sorted(ends) for ends in flows.values()) == [
        [(pytest.approx(sent * TICK), 1, "MPI_Send", {"peer": 0, "tag": 7, "bytes": size}),
         (pytest.approx(received * TICK), 0, "MPI_Recv", {"peer": 1, "tag": 7, "bytes": size})]
        for sent, received, size in [(10, 40, 64), (20, 50, 8)]]


def test_every_call_and_message_is_there(export, traced):
    timeline, rows = Timeline(export("perfetto", traced)), table(traced)
    calls = collections.Counter((piece.path[-1], *piece.place) for piece in timeline.slices)
    for row in rows:
        calls[row.path[-1], row.rank, row.thread] -= row.value * (row.metric == "visits")
    assert not any(calls.values())
    assert [len(ends) for ends in timeline.flows.values()] == [2] * int(total(rows, ".*s_recv"))


def test_a_recorded_run_has_its_samples_callers_and_counters(export, recorded):
    timeline, rows = Timeline(export("perfetto", recorded)), table(recorded)
    assert timeline.samples == by_key(rows, "samples")
    [join] = [piece for piece in timeline.slices if piece.path == ("pthread_join",)]
    assert join.facts["called from"].endswith("main")
    assert join.end - join.begin == close_to(total(rows, "time", under="pthread_join"), 1e-8)
    # Each thread computes for 60 ms of CPU time.
    assert sum(piece.end - piece.begin for piece in timeline.slices
               if piece.track == "sampled stacks" and piece.path[-2:] == ("outer", "inner")) > 0.06
    assert (sum(values[-1] for values in timeline.readings.values())
            == total(rows, "page-faults") > 0)


def test_a_window_keeps_the_times_of_the_whole(export, odd):
    timeline = Timeline(export("perfetto", odd, "--from", 150 * TICK, "--to", 250 * TICK))
    assert [(piece.path[-1], round(piece.begin / TICK), round(piece.end / TICK))
            for piece in timeline.slices] == [
        ("new line", 150, 200), ("ends in 12", 200, 250), ("main", 150, 250)]


def test_names_stay_text(export, odd):
    assert ([piece.path[-1] for piece in Timeline(export("perfetto", odd)).slices[:-1]]
            == [name.replace("\n", " ") for name in ODD_NAMES])


def test_counters_of_another_tool_become_tracks(export):
    anchors = list(REFERENCE.glob("oracle/pipit_ping_pong_papi/**/*.otf2"))
    if not anchors:
        pytest.skip("there are no reference traces")
    readings = Timeline(export("perfetto", anchors[0])).readings
    assert (sum(values[-1] - values[0] for (name, _), values in readings.items()
                if name == "PAPI_TOT_CYC") == total(table(anchors[0]), "PAPI_TOT_CYC") > 0)


def test_workers_write_the_same_file(export, traced, tmp_path):
    run(*mpirun(MPIS[1], 2), NACRE, "export", "--format", "perfetto", "-o", tmp_path / "t", traced)
    assert Timeline(tmp_path / "t").slices == Timeline(export("perfetto", traced)).slices
