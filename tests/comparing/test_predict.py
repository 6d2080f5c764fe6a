"""Predictions and gains, on traces whose changed run can be worked out."""

import json

import _otf2 as otf2
import pytest

from support import NACRE, mpirun, nacre, run
from tracing import TICK, RandomProgram, Trace, parallel_region

PTHREAD = otf2.PARADIGM_PTHREAD


@pytest.fixture(name="saved")
def fixture_saved(tmp_path):
    """The ticks that some changes save."""
    def saved(trace, *changes):
        anchor = tmp_path / "trace" / "traces.otf2"
        if not anchor.exists():
            trace.write(anchor.parent)
        answer = json.loads(nacre("predict", anchor, "--json", *changes).stdout)
        return round((answer["measured_seconds"] - answer["predicted_seconds"]) / TICK)
    return saved


def meet(trace, name="MPI_Allreduce", **options):
    end = max(rank.now for rank in trace) + 10
    for rank in trace:
        rank.collective(name, end, **options)


def uneven(scale=1):
    """Rank 0 sets the pace, although rank 1 has the hottest function."""
    trace = Trace(2).start()
    for _ in range(3):
        with trace[0].inside("step"):
            trace[0].work("pack", 400 * scale).work("refine", 500 * scale)
        trace[1].work("hot", 700 * scale)
        meet(trace)
    return trace.finish()


@pytest.mark.parametrize("changes, ticks", [
    ("--without hot", 0), ("--without refine", 3 * 200), ("--faster refine=20", 3 * 100),
    ("--without step", 3 * 200), ("--without hot --without refine", 3 * 500),
    ("--without hot --faster step=50 --faster pack=50%", 3 * 550), ("--faster pack=0", 0),
    ("--ideal-network", 3 * 10), ("--ideal-network --without refine", 3 * 210),
    ("--faster MPI_Allreduce=50", 3 * 5)])
def test_a_change_saves_until_another_rank_is_the_last(changes, ticks, saved):
    assert saved(uneven(), *changes.split()) == ticks


def test_the_answer_stands_beside_the_measured_time(tmp_path):
    anchor = uneven(1000).write(tmp_path / "trace")
    text = nacre("predict", anchor, "--without", "refine", "--without", "hot").stdout
    assert "measured 2.70 s, predicted 1.20 s: saves 1.50 s, 56% of the run" in text
    assert "Without hot\n  it takes 2.10 s over all ranks and threads, and none on the" in text
    assert "alone would save 0.60 s" in text and "alone would save nothing" in text
    assert "predicted 2.70 s: no gain" in nacre("predict", anchor, "--without", "hot").stdout


def test_a_call_that_is_removed_waits_for_nobody(saved):
    trace = Trace(2).start()
    for first, second in ((100, 500), (500, 100)):
        trace[0].work("a", first)
        trace[1].work("a", second)
        meet(trace, "MPI_Barrier", sent=0, received=0)
    assert saved(trace.finish(), "--without", "MPI_Barrier") == 1020 - 600


def test_a_message_that_was_in_time_becomes_late(saved):
    trace = Trace(2).start()
    trace[0].work("a", 300).send(1, 311)
    trace[1].work("b", 800).receive(0, 815).work("c", 100)
    assert saved(trace.finish(), "--without", "b") == 500


@pytest.mark.parametrize("name, size, ticks", [
    ("MPI_Send", 8, 900), ("MPI_Ssend", 8, 600), ("MPI_Send", 1 << 20, 600)])
def test_a_send_that_comes_sooner_may_wait_for_its_receive(name, size, ticks, saved):
    trace = Trace(2).start()
    trace[0].work("a", 900).send(1, 920, name=name, size=size).work("b", 400)
    trace[1].work("c", 300).receive(0, 920, size=size)
    assert saved(trace.finish(), "--without", "a") == ticks


def test_a_scan_waits_less(saved):
    trace = Trace(2).start()
    trace[0].work("a", 500).collective("MPI_Scan", 520)
    trace[1].work("b", 100).collective("MPI_Scan", 520).work("c", 50)
    assert saved(trace.finish(), "--without", "a") == 400


def test_work_before_init_and_after_finalize_counts(saved):
    trace = Trace(2)
    for rank, work in zip(trace, (700, 200)):
        with rank.inside("main"):
            rank.work("load" if work == 700 else "other", work).call("MPI_Init", 1000)
            rank.call("MPI_Finalize", 1100).work("save", work)
    assert saved(trace, "--without", "load") == 500
    assert saved(trace, "--faster", "save=10") == 70


def test_an_epoch_waits_for_its_post_and_its_complete(saved):
    trace = Trace(2).start()
    window = trace.window()

    def sync(rank, name, until):
        level = (otf2.RMA_SYNC_LEVEL_NONE if name in ("post", "start")
                 else otf2.RMA_SYNC_LEVEL_PROCESS)
        return trace[rank].call("MPI_Win_" + name, until,
                                end=[("RmaGroupSync", level, window, trace.group([1 - rank]))])

    trace[0].work("prepare", 500)
    sync(0, "post", 511).work("overlap", 100)
    trace[1].work("early", 200)
    sync(1, "start", 515).work("fill", 400)
    sync(1, "complete", 920)
    sync(0, "wait", 925).work("use", 100)
    assert saved(trace.finish(), "--without", "prepare") == 300
    assert saved(trace, "--without", "fill") == 915 - 611


def test_a_window_lock_is_free_sooner(saved):
    trace = Trace(3).start()
    window = trace.window()
    for rank, locked, name in ((0, 11, "hold"), (1, 515, "after")):
        trace[rank].call("MPI_Win_lock", locked,
                         end=[("RmaRequestLock", window, 2, 0, otf2.LOCK_EXCLUSIVE)])
        trace[rank].work(name, 500).call("MPI_Win_unlock", trace[rank].now + 1,
                                         end=[("RmaReleaseLock", window, 2, 0)])
    assert saved(trace.finish(), "--faster", "hold=60") == 300


def team_run():
    trace = Trace(1)
    with trace[0].inside("main"):
        trace[0].work("alone", 2000)
        parallel_region([trace[0], trace.thread(0)], trace.team(), lambda number, thread:
                        thread.work("even", 1000).work("extra", 600 * number))
    return trace


@pytest.mark.parametrize("change, ticks", [("alone", 2000), ("extra", 600), ("even", 1000)])
def test_a_team_follows_its_master_and_waits_for_its_last(change, ticks, saved):
    assert saved(team_run(), "--without", change) == ticks


def test_a_thread_follows_its_creator_and_is_joined(saved):
    trace = Trace(1)
    main, child, threads = trace[0], trace.thread(0), trace.team()
    with main.inside("main"):
        main.work("before", 300).call("pthread_create", 310, start=[("ThreadCreate", threads, 1)])
        main.work("beside", 200).call("pthread_join", 1030, end=[("ThreadWait", threads, 1)])
    child.now = 320
    child.add("ThreadBegin", threads, 1)
    child.work("task", 700).add("ThreadEnd", threads, 1)
    assert [saved(trace, "--without", name) for name in ("before", "beside", "task")] == [
        300, 0, 1020 - 510]


def locked_run():
    trace = Trace(1)
    for thread, before, order in ((trace.thread(0), 1, 1), (trace[0], 100, 2)):
        with thread.inside("main"):
            thread.work("outside", before).call("pthread_mutex_lock", (2, 603)[order - 1],
                                                end=[("ThreadAcquireLock", PTHREAD, 7, order)])
            thread.work(f"inside{order}", 600).call(
                "pthread_mutex_unlock", thread.now, end=[("ThreadReleaseLock", PTHREAD, 7, order)])
    return trace


def test_a_lock_is_free_sooner(saved):
    assert [saved(locked_run(), "--without", name) for name in ("outside", "inside1")] == [1, 502]


class Changed(RandomProgram):
    """The same program whatever part of `a` is left. Rings are left out, since a trace does not
    tell whether their sends had to wait."""

    left = 1.0

    def compute(self, location):
        name, ticks = self.random.choice("abc"), 4 * self.random.randint(1, 500)
        with location.inside("solve"):
            location.work(name, round(ticks * (self.left if name == "a" else 1)))

    def message(self):
        source, target = self.random.sample(range(len(self.ranks)), 2)
        sender, receiver = self.ranks[source], self.ranks[target]
        arrival = max(sender.now, receiver.now) + self.transfer()
        if self.random.random() < 0.5:
            sender.send(target, sender.now)
        else:
            sender.send(target, arrival, name="MPI_Ssend")
        receiver.receive(source, arrival)

    def ring(self):
        self.message()


def changed(seed, left):
    program = Changed(seed, 2 + seed % 6, 1 + seed % 3)
    program.left = left
    return program.run(100)


@pytest.mark.parametrize("seed", range(12))
def test_the_prediction_is_the_time_of_the_changed_program(seed, saved):
    real = changed(seed, 1)
    assert saved(real, "--without", "a") == real[0].now - changed(seed, 0)[0].now
    assert saved(real, "--faster", "a=25") == real[0].now - changed(seed, 0.75)[0].now


@pytest.mark.parametrize("seed", range(4))
def test_the_ideal_network_is_that_of_the_efficiency(seed, saved, tmp_path):
    ticks = saved(RandomProgram(seed, 5, 2, latency=200).run(80), "--ideal-network")
    figures = json.loads(nacre("report", tmp_path / "trace", "--json").stdout)["efficiency"]
    assert ticks == round((figures["seconds"] - figures["ideal_seconds"]) / TICK) > 0


def test_many_changes_and_workers_give_the_same(tmp_path):
    anchor = RandomProgram(1, 7, 2).run(300).write(tmp_path / "trace")
    changes = [word for name in "abc" for part in (10, 50, 100)
               for word in ("--faster", f"{name}={part}")]
    command = ["predict", anchor, "--json", *changes, "--ideal-network"]
    alone = nacre(*command).stdout
    assert run(*mpirun("openmpi", 3), NACRE, *command).stdout == alone
    single = json.loads(nacre("predict", anchor, "--json", "--without", "c").stdout)
    assert json.loads(alone)["changes"][8]["gain_seconds"] == pytest.approx(single["gain_seconds"])


def gains(trace, folder):
    report = json.loads(nacre("report", trace.write(folder / "trace"), "--json").stdout)
    return {finding["function"]: (round(finding["gain_seconds"] / TICK), finding["gain_text"])
            for finding in report["findings"]}


def test_a_steady_imbalance_gains_its_excess_over_the_mean(tmp_path):
    trace = Trace(4).start()
    for _ in range(5):
        for number, rank in enumerate(trace):
            rank.work("solve", 1000).work("refine", 900 if number == 2 else 100)
        meet(trace)
    assert gains(trace.finish(), tmp_path) == {
        "refine": (5 * 600, "sharing this work evenly would save 3.0 ms, 31% of the run")}
    assert "\n          sharing this work evenly" in nacre("report", tmp_path / "trace").stdout


def test_the_others_take_on_no_more_than_they_have_time_for(tmp_path):
    trace = Trace(2).start()
    trace[0].work("mesh", 3000)
    trace[1].work("particles", 2000)
    meet(trace)
    assert gains(trace.finish(), tmp_path)["mesh"][0] == 500


def test_an_imbalance_that_moves_about_is_evened_at_each_step(tmp_path):
    trace = Trace(4).start()
    for step in range(8):
        for number, rank in enumerate(trace):
            rank.work("solve", 1800 if number == step % 4 else 1000)
        meet(trace)
    assert gains(trace.finish(), tmp_path)["solve"][0] == 8 * 600


def test_a_wavefront_is_to_be_overlapped(tmp_path):
    trace = Trace(2).start()
    for _ in range(5):
        for number, rank in enumerate(trace):
            rank.work("sweep", 1000).send(1 - number, rank.now + 1)
            trace[1 - number].receive(number, rank.now + 1)
    assert gains(trace.finish(), tmp_path)["sweep"][1].startswith("doing this work on all ranks")


def test_output_on_one_rank_is_to_be_hidden_and_not_shared(tmp_path):
    trace = Trace(2).start()
    trace[0].work("fsync", 1000)
    meet(trace)
    assert gains(trace.finish(), tmp_path)["fsync"] == (
        1000, "doing this I/O in the background, or not at all, would save 1.0 ms, 97% of the run")


def test_serial_code_is_spread_and_threads_are_evened(tmp_path):
    found = gains(team_run(), tmp_path)
    assert (found["alone"][0], found["extra"][0]) == (1000, 300)
    assert found["alone"][1].startswith("running it on all threads would save")


@pytest.mark.parametrize("code, words", [
    ("refin", "no time in a function 'refin'; the nearest is 'refine'"),
    ("mpi_allreduce", "the nearest is 'MPI_Allreduce'"),
    ("zzz", "'nacre report --flat' lists"), ("mesh.c:4", "no lines of a file 'mesh.c'")])
def test_unknown_code_is_refused(code, words, tmp_path):
    result = nacre("predict", uneven().write(tmp_path / "trace"), "--without", code, status=1)
    assert words in result.stderr and not result.stdout


@pytest.mark.parametrize("options", [
    "", "--faster a", "--faster a=101", "--faster =5", "--without"])
def test_bad_usage(options):
    assert nacre("predict", *options.split(), status=2).stderr.startswith("nacre: ")


@pytest.mark.parametrize("code, ticks", [
    ("compute", 110), ("Pair::compute", 100), ("ns::Pair::compute(int)", 100), ("sort", 1),
    ("plastic", 20), ("hidden", 30)])
def test_scopes_and_parameters_may_be_left_out(code, ticks, saved):
    trace = Trace(1).start()
    trace[0].work("ns::Pair::compute(int)", 100).work("Bond::compute", 10).work("sort<int>", 1)
    trace[0].work("Element<3>::plastic", 20).work("(anonymous namespace)::hidden(int)", 30)
    trace[0].work("recompute", 1000).work("apply<ns::compute>", 1000)
    assert saved(trace.finish(), "--without", code) == ticks
