"""Compares the analysis with Scalasca's results on a collection of OTF2 traces.

The collection is not part of the project. Each of its folders holds a trace and `expected.tsv`.
Where Scalasca is wrong, docs/analysis.md says how Nacre differs, and so do the rules below.
"""

import collections

import pytest

from support import REFERENCE, parse_table, table

CASES = sorted(path.parent for path in REFERENCE.glob("oracle/*/expected.tsv"))

# Nacre's own, and so absent from the files.
ADDED = ("delay_n21", "delay_finalize", "delay_unexplained", "PAPI_")
ADDED += tuple(f"mpi_rma_{call}_{wait}" for call in ("sync", "comm")
               for wait in ("lock_competition", "wait_for_progress"))

# Scalasca sees no wait in Alltoallv or a probe. That wait, and all that follows from it, differs.
OWN_VALUES = {"nxn", "nonblocking_test_cancel_probe"}
UNAFFECTED = ("time", "visits", "comms_", "syncs_", "bytes_")

# By how much an early fence exceeds the wait of which it is a part.
UNCLIPPED = {"random_rma_6": {
    ("mpi_rma_early_fence", ("main", "solve", "reduce_norm", "MPI_Win_fence"), 3, 0): 1e-6}}

SPLIT_OTHERWISE = ("mpi_lswo_", "mpi_clswo_", "mpi_slswo_")
MAY_VANISH = ("critical_imbalance_impact", "inter_partition_imbalance")


def by_key(rows):
    return collections.defaultdict(float, {row[:4]: row.value for row in rows})


def expectations(case):
    expected = by_key(row for file in case.glob("expected*.tsv")
                      for row in parse_table(file.read_text()))
    for key, excess in UNCLIPPED.get(case.name, {}).items():
        expected[key] -= excess
    return expected


def comparison(case, metric, metrics_in_file):
    """'equal', 'at least' or None."""
    if metric.startswith(ADDED + SPLIT_OTHERWISE):
        return None
    if case in OWN_VALUES and not metric.startswith(UNAFFECTED):
        return None
    if metric in MAY_VANISH and metric not in metrics_in_file:
        return None
    return "at least" if metric == "mpi_earlyreduce" or metric.endswith("_longterm") else "equal"


@pytest.mark.skipif(not CASES, reason=f"no traces in {REFERENCE}")
@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_results_are_scalascas(case):
    expected = expectations(case)
    found = by_key(table(case))
    metrics_in_file = {key[0] for key in expected}
    slack = 2e-9 if case.name.startswith(("casita", "pipit")) else 1e-12
    wrong = []
    for key in sorted(set(expected) | set(found)):
        rule = comparison(case.name, key[0], metrics_in_file)
        if key[0] == "mpi_rma_pairsync_unneeded_count" and key[1][-1] == "MPI_Win_fence":
            continue  # miscounted in the files
        excess = found[key] - expected[key]
        tolerance = slack + 1e-6 * abs(expected[key])
        if rule and (excess < -tolerance or (rule == "equal" and excess > tolerance)):
            wrong.append(f"{key}: {found[key]}, not {expected[key]}")
    assert not wrong, f"{len(wrong)} rows differ:\n" + "\n".join(wrong[:12])
