/* Has no OpenMP of its own. Loads the plug-ins that it is given, the last into the global scope,
 * and then calls each. */
#include <dlfcn.h>
#include <stdio.h>

#ifndef OPEN
#define OPEN dlopen
#endif

int main(int count, char **words)
{
    enum { MOST_WORDS = 4 };
    void *plugins[MOST_WORDS];
    printf("%s\n", dlsym(RTLD_DEFAULT, "GOMP_parallel") ? "has OpenMP" : "has none");
    if (count > MOST_WORDS)
        return 1;
    for (int i = 1; i < count; i++)
        if (!(plugins[i] = OPEN(words[i], RTLD_NOW | (i == count - 1 ? RTLD_GLOBAL : 0))))
            return 1;
    for (int i = 1; i < count; i++)
        printf("%d\n", ((int (*)(void))dlsym(plugins[i], "count_members"))());
    return 0;
}
