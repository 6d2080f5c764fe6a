/* Loads an MPI program as a private library, as Python does mpi4py. Usage: load_late LIBRARY CASE
 */
#include <dlfcn.h>

int main(int argc, char **argv)
{
    void *library = dlopen(argv[1], RTLD_NOW | RTLD_LOCAL);
    return library ? ((int (*)(int, char **))dlsym(library, "run"))(argc - 1, argv + 1) : 1;
}
