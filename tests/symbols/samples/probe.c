#include "probe.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <link.h>
#include <stdio.h>

void expect(const char *function, int line)
{
    printf("expect %d %s\n", line, function);
}

NOT_INLINED void probe(const char *function, int line)
{
    void *stack[32];
    int depth = backtrace(stack, 32);
    expect(function, line);
    printf("stack");
    for (int i = 1; i < depth; i++) {
        Dl_info info;
        struct link_map *module;
        if (dladdr1(stack[i], &info, (void **)&module, RTLD_DL_LINKMAP) && !module->l_name[0])
            printf(" %lx", (unsigned long)stack[i] - 1 - module->l_addr);
    }
    printf("\n");
}
