"""Logical call paths, on stacks that programs/stacks.c builds to order from two mock runtimes."""

import collections
import random
import shutil

import pytest
from support import BUILD, ROOT, TESTS, compile_program, mpirun, nacre, run, table, total

HERE = BUILD / "tests" / "agents"
STACKS = HERE / "agent_stacks"
RED = ["--agent", HERE / "libred_agent.so"]
BOTH = [*RED, "--agent", HERE / "libblue_agent.so"]


@pytest.fixture
def record(tmp_path):
    def recorded(*stacks, options=BOTH, command=(STACKS,)):
        directory = tmp_path / f"run{len(list(tmp_path.iterdir()))}"
        nacre("record", "-o", directory, *options, *command, *stacks)
        return directory
    return recorded


def tally(rows, metric, leaf):
    """The metric on each path that ends in the leaf, less the frames that only build the stack."""
    found = collections.Counter()
    for row in rows:
        if row.metric == metric and row.path[-1].startswith(leaf):
            found[tuple(f for f in row.path[:-1] if f not in ("descend", "do_sleep"))] += row.value
    return found


def sleeps(directory, *options):
    return tally(table(directory, *options), "visits", "usleep")


def random_stack(chance):
    """Its steps for the program, and the logical path that they should give."""
    steps, path = [], ["main"]
    for _ in range(chance.randint(0, 5)):
        colour = chance.choice(["red", "blue"])
        kind = chance.choice(["run", "run", "glued", "hidden", "shy", "in_register"])
        names = chance.choices(["f", "g", "solve", "a b"], k=chance.randint(1, 3))
        names = names if kind == "run" else names[:1]
        steps.append(f"{colour}_{kind}:{'.'.join(names)}")
        path += {"hidden": [], "shy": [f"{colour}_shy"]}.get(kind, names)
    return "/".join(["red_hidden", *steps]), tuple(path)


def random_stacks(seed, count):
    chance = random.Random(seed)
    return [random_stack(chance) for _ in range(count)]


def test_calls_get_the_paths_of_two_agents_on_one_stack(record):
    stacks = random_stacks(1, 300) * 2
    directory = record(*(f"{steps}/sleep:0" for steps, _ in stacks))
    assert sleeps(directory) == collections.Counter(path for _, path in stacks)


def test_a_profile_without_a_trace_has_logical_paths(record):
    directory = record("red_run:f/sleep:0", "red_run:g/sleep:0", options=[*RED, "--profile"])
    assert sleeps(directory) == {("main", "f"): 1, ("main", "g"): 1}


def test_the_tree_does_not_depend_on_the_order_of_samples(record):
    stacks, trees = random_stacks(2, 16), []
    for seed in range(3):
        random.Random(seed).shuffle(stacks)
        directory = record(*(f"{steps}/sampled:red_samples" for steps, _ in stacks))
        assert set(tally(table(directory), "samples", "do_sampled")) == {p for _, p in stacks}
        trees.append({row.path[:-1] for row in table(directory, "--lines")
                      if row.metric == "samples" and row.path[-1].startswith("do_sampled")})
    assert trees[0] == trees[1] == trees[2]


def test_the_physical_view_is_the_profile_without_agents(record):
    stacks = [steps for steps, _ in random_stacks(3, 40)] + ["red_broken", "red_run:nameless"]
    words = [f"{steps}/sleep:0/burn:3" for steps in stacks]
    with_agents, without = record(*words), record(*words, options=[])
    physical, plain = table(with_agents, "--view", "physical", "--lines"), table(without, "--lines")
    calls = tally(plain, "visits", "usleep")
    assert tally(physical, "visits", "usleep") == calls and sum(calls.values()) == len(stacks)
    # A burn lies under its sleep's caller, in the frames of do_sleep and descend.
    sampled = tally(physical, "samples", "do_burn")
    assert sampled and {path[:-2] for path in sampled} <= {path[:-1] for path in calls}
    for metric in "samples", "time", "visits":
        assert total(physical, metric) == pytest.approx(total(table(with_agents), metric))


def test_an_agent_leaves_another_runtime_physical(record):
    directory = record("red_run:f/blue_run:g/red_run:h/sleep:0", options=RED)
    assert sleeps(directory) == {("main", "f", "blue_run", "h"): 1}


def test_a_function_may_have_the_name_of_the_call_that_it_makes(record):
    assert sleeps(record("red_run:usleep/usleep")) == {("main", "usleep"): 1}


def test_a_logical_frame_has_its_file_and_line(record):
    (path,) = sleeps(record("red_run:f.solve/blue_glued:gg/sleep:0"), "--lines")
    assert [frame for frame in path if ".script" in frame] == [
        "f (red.script:1)", "solve (red.script:5)", "gg (blue.script:2)"]


@pytest.mark.parametrize("fault, kept", [
    ("red_broken", ()), ("red_greedy", ()), ("red_run:lost.nameless.kept", ("kept",))])
def test_a_bad_state_makes_a_partial_path_and_invents_nothing(record, fault, kept):
    directory = record(f"blue_run:outer/{fault}/blue_run:inner/sleep:0/sampled:blue_samples")
    expected = ("[partial]", *kept, "inner")
    assert sleeps(directory) == {expected: 1}
    assert set(tally(table(directory), "samples", "do_sampled")) == {expected}


def test_partial_samples_are_counted_in_the_report(record):
    directory = record(*["red_broken/sampled:red_samples"] * 3)
    assert "paths start with [partial]" in " ".join(nacre("report", directory).stdout.split())


@pytest.mark.parametrize("mode", [[], ["--profile"]])
def test_an_agent_can_put_work_under_the_place_that_made_it(record, mode):
    directory = record(options=["--agent", HERE / "libpool_agent.so", *mode],
                       command=[HERE / "agent_pool"])
    assert sleeps(directory) == {("main", "once", "job"): 1, ("main", "twice", "job"): 2}
    assert sleeps(directory, "--view", "physical") == {("pool_work", "job"): 3}
    assert "job {1-to-1 1}" in nacre("dump", "--notes", directory).stdout
    assert "[place]" not in nacre("report", "--tsv", directory).stdout


def test_an_agent_can_blame_idleness(record):
    rows = table(record("red_run:f/red_idle/sampled:red_samples"))
    assert tally(rows, "samples", "[idle]")[("main", "f", "do_sampled")] >= 1


def test_waiting_for_a_runtimes_lock_is_blamed_on_its_holder(record):
    directory = record("red_run:innocent/burn:50",
                       "red_run:hog/red_locked/thread:200/red_run:victim/red_locked/sleep:0")
    rows = table(directory)
    waited = tally(rows, "runtime_lock_contention", "pthread_cond_timedwait")
    assert list(waited) == [("start_thread", "victim", "[red lock]")]
    assert total(rows, "delay_lock", "hog") > 0.5 * sum(waited.values()) > 0.01
    assert total(rows, "delay_lock", "innocent") == 0
    assert "waiting for [red lock], from descend" in nacre("report", directory).stdout


def test_threads_children_and_new_images_keep_their_agents(record):
    directory = record("red_run:parent/thread/blue_run:worker/sleep:0", "join",
                       "red_run:parent/fork/red_run:child/sleep:0",
                       "red_run:before/exec/blue_run:after/sleep:0")
    assert {path[-2:] for path in sleeps(directory)} == {
        ("start_thread", "worker"), ("do_fork", "child"), ("main", "after")}
    report = nacre("report", directory).stdout
    assert report.count("The red runtime is here.") == 1 and "The blue agent saw a fork." in report


def test_a_late_rank_is_blamed_on_a_logical_frame(record, tmp_path):
    program = compile_program("mpicc.mpich", TESTS / "agents" / "programs" / "stacks.c",
                              tmp_path / "ranks", "-DWITH_MPI", f"-Wl,-rpath,{HERE}", "-ldl")
    rows = table(record("barrier", "rank:1/red_run:step.slow/sleep:300",
                        "red_run:step.meet/barrier", command=[*mpirun("mpich", 2), program]))
    assert tally(rows, "visits", "MPI_Barrier")[("main", "step", "meet", "do_barrier")] == 2
    assert total(rows, "delay_barrier", "slow", rank=1) > 0.5 * total(rows, "mpi_barrier_wait",
                                                                      "meet", rank=0) > 0


def test_dump_shows_each_notes_association(record):
    directory = record("red_run:f.gg/blue_glued:h/red_hidden/sleep:0")
    (line,) = [line for line in nacre("dump", directory, "--notes").stdout.splitlines()
               if "\tenter\t" in line and "usleep" in line]
    notes = [note.split(", ")[0] for note in line.split("\t")[4].split(";")]
    assert [note for note in notes if not note.startswith("descend {1-to-1 1}")] == [
        "main {1-to-1 1}", "red_run {1-to-M 1: f line 1", "red_run {1-to-M 2: gg line 2",
        "blue_glued {M-to-1 1: h line 1", "blue_run {M-to-1 2: h line 1", "red_hidden {1-to-0 1}",
        "do_sleep {1-to-1 1}", "usleep"]


def test_a_damaged_log_is_read_in_every_view(record):
    directory = record(*(f"{steps}/sleep:0" for steps, _ in random_stacks(4, 20)))
    (log,) = (directory / "logs").iterdir()
    whole, chance = log.read_bytes(), random.Random(4)
    used = [at for at in range(4096, len(whole)) if whole[at]]
    for _ in range(15):
        damaged = bytearray(whole)
        for at in chance.sample(used, 3):
            damaged[at] ^= 1 << chance.randrange(7)
        log.write_bytes(damaged)
        for view in "--view=logical", "--view=physical", "--notes":
            result = nacre("dump", directory, view, status=None, errors="replace")
            assert result.returncode == 0 or result.stderr.startswith("nacre: ")


def test_an_agents_path_may_hold_anything(record, tmp_path):
    odd = shutil.copy(RED[1], tmp_path / "my agent, v+2:é.so")
    assert sleeps(record("red_run:f/sleep:0", options=["--agent", odd])) == {("main", "f"): 1}


@pytest.mark.parametrize("file, cause", [
    (HERE / "missing.so", "No such file"), (HERE / "libred.so", "exports no nacre_agent"),
    (ROOT / "README.md", "invalid ELF header")])
def test_a_file_that_is_no_agent_is_refused_before_the_run(tmp_path, file, cause):
    result = nacre("record", "--agent", file, "echo", "ran", cwd=tmp_path, status=1)
    assert str(file) in result.stderr and cause in result.stderr
    assert not result.stdout and not list(tmp_path.iterdir())


def test_a_program_runs_on_if_its_agent_has_gone(record, tmp_path):
    agent = shutil.copy(RED[1], tmp_path / "agent.so")
    directory = record("sh", "-c", f"rm '{agent}' && '{STACKS}' red_run:f/sleep:0", command=[],
                       options=["--agent", agent])
    assert sleeps(directory) == {("main", "red_run"): 1}
    assert "could not be loaded" in " ".join(nacre("report", directory).stdout.split())


def test_an_unknown_view_is_refused():
    assert "logical or physical" in nacre("report", "--view", "mental", status=2).stderr


def test_the_example_shows_the_scripts_lines(record):
    example, script = BUILD / "examples", ROOT / "examples/toy_agent/dinner.toy"
    line = {text.strip(): n for n, text in enumerate(script.read_text().splitlines(), 1)}
    rows = table(record(script, command=[example / "toy"],
                        options=["--agent", example / "toy_agent.so"]), "--lines")
    paths = {tuple(frame for frame in path if "dinner.toy" in frame)
             for path in tally(rows, "samples", "compute")}
    assert (f"script (dinner.toy:{line['call cook']})", f"cook (dinner.toy:{line['twice chop']})",
            f"chop (dinner.toy:{line['compute 40']})") in paths


@pytest.mark.parametrize("compiler", ["gcc -xc -std=c99", "g++ -xc++ -std=c++11"])
def test_the_header_stands_alone(compiler):
    run(*compiler.split(), "-Wall", "-Wextra", "-Wpedantic", "-Werror", "-fsyntax-only",
        ROOT / "include" / "nacre" / "agent.h")
