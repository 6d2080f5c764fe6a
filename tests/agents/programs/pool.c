/* A pool of one worker, which runs the jobs that the main thread hands it. Built with AGENT, this
 * is instead the agent that puts each job under the place that made it. */
#include <dlfcn.h>
#include <nacre/agent.h>
#include <pthread.h>
#include <unistd.h>

#ifndef AGENT

uint64_t (*pool_hook)(void);
uint64_t pool_present_place;

static uint64_t places[2];
static volatile int calls;

__attribute__((noinline)) static void job(void)
{
    calls += usleep(1);
}

void *pool_work(void *unused);
void *pool_work(void *unused)
{
    for (int i = 0; i < 3; i++) {
        pool_present_place = places[i > 0];
        job();
    }
    return unused;
}

__attribute__((noinline)) static void once(void)
{
    places[0] = pool_hook();
}

__attribute__((noinline)) static void twice(void)
{
    places[1] = pool_hook();
}

int main(void)
{
    pthread_t worker;
    once();
    twice();
    return pthread_create(&worker, NULL, pool_work, NULL) || pthread_join(worker, NULL);
}

#else

static uintptr_t work;
static size_t work_size;
static const uintptr_t *place;

static bool start(const struct nacre_host *host, nacre_agent_id id)
{
    (void)id;
    nacre_place (**hook)(void) = dlsym(RTLD_DEFAULT, "pool_hook");
    place = dlsym(RTLD_DEFAULT, "pool_present_place");
    if (hook)
        *hook = host->here;
    return hook && place;
}

static bool meet(const struct nacre_host *host, const struct nacre_module *module)
{
    return !work && (work = host->find_symbol(module, "pool_work", &work_size));
}

static uint32_t claim(const struct nacre_module *module, uintptr_t address)
{
    return module && address - work < work_size;
}

static enum nacre_answer step(struct nacre_walk *walk, struct nacre_step *step)
{
    walk->witness = place;
    if (!*place)
        return NACRE_NATIVE;
    step->logical[step->logical_count++] = nacre_logical_ip_of_place(*place);
    return NACRE_ROOT;
}

static bool describe(struct nacre_walk *walk, struct nacre_logical_ip ip,
                     struct nacre_source *source)
{
    (void)walk, (void)ip, (void)source;
    return false;
}

const struct nacre_agent nacre_agent = {.size = sizeof nacre_agent,
                                        .name = "pool",
                                        .start = start,
                                        .meet = meet,
                                        .claim = claim,
                                        .step = step,
                                        .describe = describe};

#endif
