"""The loops found in compiled code are those that the sources' comments mark."""

import re

import pytest
from support import BUILD, TESTS, run

PROGRAMS = TESTS / "loops" / "programs"
SHARED = ["-fPIC", "-shared", "-fno-semantic-interposition"]
FIXED = ["-fno-pie", "-no-pie", "-nostartfiles", "-Wl,--unresolved-symbols=ignore-all,-e0"]
BUILDS = [
    *((compiler, source, [level, *SHARED])
      for compiler, source in [("gcc", "nests.c"), ("clang", "nests.c"), ("gfortran", "nests.f90")]
      for level in ["-O0", "-O1", "-O2", "-O3"]),
    ("gcc", "nests.c", ["-O3", "-funroll-loops", "-march=skylake-avx512", *SHARED]),
    ("gcc", "nests.c", ["-O0", *FIXED]),
    ("gcc", "nests.c", ["-O2", *FIXED]),
    ("clang", "nests.c", ["-O2", *FIXED]),
    ("gfortran", "nests.f90", ["-O2", "-fcheck=bounds", *SHARED]),
    ("g++", "nests.cc", ["-O3", *SHARED]),
    ("clang++", "nests.cc", ["-O2", *SHARED]),
]


def marked(source):
    """The lines of the loops' tests, and those of the loops around each marked line."""
    marks = [(number, found[1], found[2].split())
             for number, text in enumerate(source.read_text().split("\n"), 1)
             if (found := re.search(r"\S.*(?:/\*|!) (loop|in)((?: \w+)*)(?: \*/)?$", text))]
    loops = {names[0]: number for number, kind, names in marks if kind == "loop"}
    return set(loops.values()), {number: tuple(loops[name] for name in names)
                                 for number, kind, names in marks if kind == "in"}


def frames_of(module):
    """Each distinct frame's function, loops and line."""
    text = run(BUILD / "tests" / "loops" / "list_loops", module).stdout
    found = (re.fullmatch(r"(.*?)((?: L\d+)*) (\d+)", frame)
             for frame in set(re.split(r";\n?", text)) if frame)
    return {(m[1], tuple(map(int, re.findall(r"\d+", m[2]))), int(m[3])) for m in found if m}


@pytest.mark.parametrize("compiler, source, flags", BUILDS,
                         ids=[" ".join([build[0], *build[2][:2]]) for build in BUILDS])
def test_every_copy_of_a_line_is_in_the_loops_of_the_source(tmp_path, compiler, source, flags):
    run(compiler, "-g", *flags, PROGRAMS / source, "-o", tmp_path / "module")
    loops, lines = marked(PROGRAMS / source)
    frames = {frame for frame in frames_of(tmp_path / "module") if "::" not in frame[0]}
    assert {loop for _, chain, _ in frames for loop in chain} == loops
    found = {(line, chain) for _, chain, line in frames if line in lines}
    assert found <= set(lines.items())
    # Clang gives no line to code that it has merged.
    assert len(found) >= len(lines) - 2 * (compiler == "clang")


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_loops_nest_without_debug_information_or_symbols(tmp_path, compiler):
    run(compiler, "-O1", *SHARED, "-s", PROGRAMS / "nests.c", "-o", tmp_path / "module")
    frames = frames_of(tmp_path / "module")
    depths = {"vectorised": 1, "product": 3, "switches": 2, "no_loop": 0, "tail_call": 1}
    assert depths == {name: max(len(chain) for function, chain, _ in frames if function == name)
                      for name in depths}


@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_a_shared_loop_is_one_loop_at_its_directive_or_the_next_line(tmp_path, compiler):
    source = PROGRAMS / "shared.c"
    run(compiler, "-g", "-O2", "-fopenmp", *SHARED, source, "-o", tmp_path / "module")
    frames = frames_of(tmp_path / "module")
    directives = [number for number, text in enumerate(source.read_text().split("\n"), 1)
                  if text.startswith("#pragma omp")]
    for directive in directives:
        chains = {chain for _, chain, line in frames if line - directive in (2, 3)}
        assert len(chains) == 1 and set(*chains) <= {directive, directive + 1} and any(chains)


@pytest.mark.parametrize("level", ["-O2", "-O3"])
def test_a_shared_loop_and_the_vector_loop_in_it_stay_two(tmp_path, level):
    source = PROGRAMS / "shared.f90"
    run("gfortran", "-g", level, "-fopenmp", *SHARED, source, "-o", tmp_path / "module")
    loops, lines = marked(source)
    found = {(line, tuple(loop if loop in loops else loop + 1 for loop in chain))
             for _, chain, line in frames_of(tmp_path / "module") if line in lines}
    assert found == set(lines.items())
