/* Threads that libc starts by itself for SIGEV_THREAD, bypassing pthread_create. The host's
 * function is swapped for a stand-in that begins sampling first. There is a stand-in for each
 * function rather than state for each request, so nothing has to be freed. */
#include <aio.h>
#include <mqueue.h>
#include <netdb.h>

#include "host/next.h"
#include "host/threads.h"
#include "sample/session.h"

#define SMALLEST_STACK 16384

typedef void notify_function(union sigval);

#define EACH_SLOT(X) \
    X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9) X(10) X(11) X(12) X(13) X(14) X(15)

static notify_function *functions[16];

static void notify(unsigned slot, union sigval value)
{
    notify_function *function = LOAD(functions[slot]);
    struct thread *thread = this_thread() ? NULL : threads_prepare(function, SMALLEST_STACK);
    if (thread)
        threads_begin(thread);
    function(value);
}

#define DEFINE_STAND_IN(slot)                       \
    static void stand_in_##slot(union sigval value) \
    {                                               \
        notify(slot, value);                        \
    }
#define NAME_STAND_IN(slot) stand_in_##slot,

EACH_SLOT(DEFINE_STAND_IN)

static notify_function *const stand_ins[] = {EACH_SLOT(NAME_STAND_IN)};

static void swap_function(struct sigevent *event)
{
    if (!LOAD(session.is_sampling) || event->sigev_notify != SIGEV_THREAD ||
        !event->sigev_notify_function)
        return;
    notify_function *wanted = event->sigev_notify_function;
    for (unsigned slot = 0; slot < COUNT_OF(stand_ins); slot++) {
        notify_function *taken = NULL;
        if (wanted == stand_ins[slot] || COMPARE_AND_SWAP(functions[slot], taken, wanted) ||
            taken == wanted) {
            event->sigev_notify_function = stand_ins[slot];
            return;
        }
    }
    session_count(REC_MISHAP_THREAD_UNSAMPLED);
}

static struct sigevent *swapped(const struct sigevent *event, struct sigevent *copy)
{
    if (!event)
        return NULL;
    *copy = *event;
    swap_function(copy);
    return copy;
}

EXPORT int timer_create(clockid_t clock, struct sigevent *event, timer_t *timer)
{
    struct sigevent copy;
    return NEXT(timer_create)(clock, swapped(event, &copy), timer);
}

EXPORT int mq_notify(mqd_t queue, const struct sigevent *event)
{
    struct sigevent copy;
    return NEXT(mq_notify)(queue, swapped(event, &copy));
}

EXPORT int getaddrinfo_a(int mode, struct gaicb *list[], int count, struct sigevent *event)
{
    struct sigevent copy;
    return NEXT(getaddrinfo_a)(mode, list, count, swapped(event, &copy));
}

/* libc reads these events only later, so they are changed in place. */

EXPORT int aio_read(struct aiocb *request)
{
    swap_function(&request->aio_sigevent);
    return NEXT(aio_read)(request);
}

EXPORT int aio_write(struct aiocb *request)
{
    swap_function(&request->aio_sigevent);
    return NEXT(aio_write)(request);
}

EXPORT int aio_fsync(int operation, struct aiocb *request)
{
    swap_function(&request->aio_sigevent);
    return NEXT(aio_fsync)(operation, request);
}

EXPORT int lio_listio(int mode, struct aiocb *const list[], int count, struct sigevent *event)
{
    for (int i = 0; i < count; i++)
        if (list[i] && list[i]->aio_lio_opcode != LIO_NOP)
            swap_function(&list[i]->aio_sigevent);
    struct sigevent copy;
    return NEXT(lio_listio)(mode, list, count, mode == LIO_NOWAIT ? swapped(event, &copy) : event);
}

EXPORT int lio_listio64(int mode, struct aiocb64 *const list[], int count, struct sigevent *event)
{
    return lio_listio(mode, (struct aiocb *const *)list, count, event);
}

EXPORT int aio_read64(struct aiocb64 *request)
{
    return aio_read((struct aiocb *)request);
}

EXPORT int aio_write64(struct aiocb64 *request)
{
    return aio_write((struct aiocb *)request);
}

EXPORT int aio_fsync64(int operation, struct aiocb64 *request)
{
    return aio_fsync(operation, (struct aiocb *)request);
}
