/* Has libc start threads for callbacks. The argument names the case. */
#include "work.h"

#include <aio.h>
#include <fcntl.h>
#include <mqueue.h>
#include <semaphore.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

DEFINE_WORK(work, 120)

static sem_t done;

static void nap(union sigval value)
{
    usleep(1);
    printf("%d\n", value.sival_int);
    sem_post(&done);
}

static void work_and_nap(union sigval value)
{
    work();
    nap(value);
}

static struct sigevent event_for(void (*function)(union sigval), int value)
{
    struct sigevent event = {.sigev_notify = SIGEV_THREAD, .sigev_value.sival_int = value};
    event.sigev_notify_function = function;
    return event;
}

static void fire(void (*function)(union sigval), int value)
{
    timer_t timer;
    struct sigevent event = event_for(function, value);
    if (timer_create(CLOCK_MONOTONIC, &event, &timer) != 0 ||
        event.sigev_notify_function != function)
        abort();
    timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = 1}, NULL);
    sem_wait(&done);
    timer_delete(timer);
}

static void timers(void)
{
    fire(work_and_nap, -1);
    for (int i = 0; i < 40; i++)
        fire(nap, i);
}

#define CALLBACK(number)                                                                           \
    static void callback_##number(union sigval value)                                              \
    {                                                                                              \
        printf("%d %d\n", number, value.sival_int);                                                \
        sem_post(&done);                                                                           \
    }
#define FIRE(number) fire(callback_##number, -(number));
#define FIVE(X, tens) X(tens##0) X(tens##1) X(tens##2) X(tens##3) X(tens##4)
#define TWENTY(X) FIVE(X, 1) FIVE(X, 2) FIVE(X, 3) FIVE(X, 4)
TWENTY(CALLBACK)

static void many_functions(void)
{
    TWENTY(FIRE)
}

static void message_queue(void)
{
    char name[64];
    snprintf(name, sizeof name, "/nacre-test-%d", getpid());
    mqd_t queue = mq_open(name, O_RDWR | O_CREAT | O_EXCL, 0600,
                          &(struct mq_attr){.mq_maxmsg = 1, .mq_msgsize = 1});
    if (queue < 0)
        return;
    mq_unlink(name);
    struct sigevent event = event_for(nap, 7);
    if (mq_notify(queue, &event) != 0 || mq_send(queue, "", 1, 0) != 0)
        abort();
    sem_wait(&done);
}

static void asynchronous_io(void)
{
    static char byte;
    static struct aiocb request = {.aio_buf = &byte, .aio_nbytes = 1};
    request.aio_fildes = open("/dev/zero", O_RDONLY);
    request.aio_sigevent = event_for(work_and_nap, 0);
    if (aio_read(&request) != 0)
        abort();
    sem_wait(&done);
}

int main(int argc, char **argv)
{
    sem_init(&done, 0, 0);
    CASE(timers);
    CASE(many_functions);
    CASE(message_queue);
    CASE(asynchronous_io);
    return 0;
}
