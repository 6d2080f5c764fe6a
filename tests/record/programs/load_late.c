/* Loads an MPI program as a private library, as Python does mpi4py. Usage: load_late LIBRARY CASE
 */
#include <dlfcn.h>

#ifndef MODE
#define MODE (RTLD_NOW | RTLD_LOCAL)
#endif

int main(int argc, char **argv)
{
    void *library = dlopen(argv[1], MODE);
    return library ? ((int (*)(int, char **))dlsym(library, "run"))(argc - 1, argv + 1) : 1;
}
