/* Runs the script argv[1] in an interpreter that is linked in, or twice in that of argv[2]. The
 * script may call `service`. */
#include <dlfcn.h>
#include <unistd.h>

int service(void);
int run_script(void *python, const char *script);

int service(void)
{
    return usleep(1) + 1;
}

__attribute__((noinline)) int run_script(void *python, const char *script)
{
    void (*initialize)(void) = dlsym(python, "Py_Initialize");
    int (*run)(const char *) = dlsym(python, "PyRun_SimpleString");
    int (*finalize)(void) = dlsym(python, "Py_FinalizeEx");
    initialize();
    return run(script) + finalize();
}

int main(int argc, char **argv)
{
    void *python = dlopen(argc > 2 ? argv[2] : NULL, RTLD_NOW | RTLD_GLOBAL);
    int status = !python;
    for (int i = 0; python && i < argc - 1; i++)
        status |= run_script(python, argv[1]);
    return status;
}
