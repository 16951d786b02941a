#include "host/fork.h"

#include "host/threads.h"
#include "sample/session.h"

/* pthread_atfork itself lives in libc's static part, and needs the start files. */
int __register_atfork(void (*prepare)(void), void (*parent)(void), void (*child)(void),
                      void *library);

void fork_init(void)
{
    __register_atfork(fork_prepare, NULL, fork_in_child, NULL);
}

/* The child is counted beforehand, or the parent could exit and seal the file under it. If the
 * fork fails, the file merely stays untrimmed. */
void fork_prepare(void)
{
    if (LOAD(session.is_sampling))
        FETCH_ADD(session.arena.header->writers, 1);
}

void fork_in_child(void)
{
    if (!session.arena.header)
        return;
    if (!session.is_sampling || !session_add_process(true)) {
        session_count(REC_MISHAP_PROCESS_UNSAMPLED);
        session.is_sampling = false;
        session.pid = 0;
    }
    threads_after_fork(session.is_sampling);
}
