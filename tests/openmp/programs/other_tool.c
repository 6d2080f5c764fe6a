/* An OMPT tool that says when the runtime starts it. */
#include <stdio.h>

void *ompt_start_tool(unsigned version, const char *runtime);

static int initialize(void *look_up, int device, void *data)
{
    (void)look_up, (void)device, (void)data;
    puts("the other tool runs");
    return 1;
}

static void finalize(void *data)
{
    (void)data;
}

void *ompt_start_tool(unsigned version, const char *runtime)
{
    (void)version, (void)runtime;
    static void *tool[3] = {initialize, finalize};
    return tool;
}
