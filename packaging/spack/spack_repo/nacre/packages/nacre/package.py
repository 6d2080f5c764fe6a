import pathlib

from spack_repo.builtin.build_systems.cmake import CMakePackage

from spack.package import depends_on, license, requires, variant, version


class Nacre(CMakePackage):
    """Finds the source line that makes a parallel program slow: sampled call paths, wait states
    with their causes, and counters, from one run of an unmodified program."""

    # The clone that holds this recipe.
    git = pathlib.Path(__file__).resolve().parents[6].as_uri()

    license("BSD-3-Clause")

    version("main", branch="main")

    variant("mpi", default=True, description="Record MPI calls, and analyse under mpirun")

    requires("platform=linux")
    requires("target=x86_64:")

    depends_on("c", type="build")
    depends_on("awk", type="build")
    depends_on("cmake@3.16:", type="build")
    depends_on("pkgconfig", type="build")

    depends_on("elfutils")
    depends_on("jansson")
    depends_on("libiberty+pic")
    depends_on("libpfm4")
    depends_on("nettle@3")
    depends_on("otf2@3:")
    depends_on("zlib-api")
    depends_on("zycore-c")
    depends_on("zydis@4 cflags=-fPIC")  # an archive, which goes into libnacre.so
    depends_on("mpi", when="+mpi")

    def cmake_args(self):
        if self.spec.satisfies("~mpi"):
            return [self.define("NACRE_MPIS", "")]
        mpi = self.spec["mpi"]
        is_open_mpi = mpi.name in ("openmpi", "fujitsu-mpi", "hpcx-mpi", "nvhpc", "spectrum-mpi")
        return [
            self.define("NACRE_MPIS", "openmpi" if is_open_mpi else "mpich"),
            self.define("NACRE_MPI_INCLUDE_DIRS", mpi.headers.directories),
        ]
