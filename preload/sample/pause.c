#include "sample/pause.h"

#include "sample/session.h"

void pause_set(bool is_paused)
{
    STORE(session.process->request, (uint8_t)(is_paused ? REC_REQUEST_PAUSE : REC_REQUEST_RESUME));
}

HOT bool pause_is_on(void)
{
    const struct rec_header *header = session.arena.header;
    bool has_schedule = header->begin_ns || header->stop_ns;
    return rec_is_paused(header, LOAD(header->request), LOAD(session.process->request)) ||
           (has_schedule && !rec_is_scheduled(header, sys_clock_ns(CLOCK_MONOTONIC)));
}
