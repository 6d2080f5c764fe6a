"""Every MPI call is counted on the very path by which it was reached."""

import pytest

import known
import support

# From programs/paths.c: what lies between main and meet, and how often.
VISITS = {
    ("left",): 100,
    ("right",): 200,
    ("inlined",): 100,
    ("recurse",): 50,
    ("recurse",) * 4: 50,
    ("variable_frames", "detour", "reach_down"): 200,
    ("variable_frames", "reach_down"): 100,
}


@pytest.mark.parametrize("level", ["-O0", "-O2", "-O3"])
@pytest.mark.parametrize("mpi", support.MPIS)
def test_calls_land_on_their_paths(mpi, level, tmp_path):
    # A protector that probes the stack would wipe the stale slots that the program lays out.
    program = known.build(mpi, "paths.c", tmp_path, level, "-fno-stack-clash-protection")
    recording = known.Recording(tmp_path / "run", mpi, 2, program)
    expected = {("main", *path, "meet", "MPI_Barrier"): count for path, count in VISITS.items()}
    for rank in (0, 1):
        assert expected == {row.path: row.value for row in recording.rows
                            if (row.metric, row.rank) == ("visits", rank)
                            and "MPI_Barrier" in row.path}
