"""The demonstration names the example's true culprit."""

import re

import support


def test_the_demo_blames_refine_mesh_and_not_the_hot_spot(tmp_path):
    build = tmp_path / "a build"
    build.mkdir()
    (build / "bin").symlink_to(support.NACRE.parent)
    report = support.run(support.ROOT / "scripts" / "demo", build).stdout
    causes, hot_spots = report.split("Why ranks wait")[1].split("Where the time goes")
    # Other work on the host is a true cause too, and may be the larger.
    causes = re.sub(r".* shares? a core.*\n( {5,}.*\n)*", "", causes)
    assert re.match(r"\s*[\d.]+ m?s +refine_mesh +mesh\.c:\d+ +on rank 1\b", causes), report
    assert re.search(r"exchange +halo\.c:\d+", causes), report
    hottest = re.search(r"^  (?!MPI_)(\w+) +(\S+):\d+", hot_spots, re.M)
    assert hottest.groups() == ("smooth", "relax.c"), report
