#include "sample/meter.h"

#include "sample/session.h"
#include "support.h"

#define PERIOD_NS UINT64_C(1000000)
#define TICK_NS (4 * PERIOD_NS)
#define SLICE_NS (PERIOD_NS / 10)
#define THREADS 4000

/* The periods charged to the kernel in a thread under perf that spends a tenth of its time there.
 */
static uint64_t kernel_periods(uint64_t life_ns)
{
    struct meter meter;
    meter_start(&meter, random_below(UINT64_MAX));
    meter_on_tick(&meter, TICK_NS, false);
    meter_expect_events(&meter);
    uint64_t periods = 0;
    for (uint64_t ns = SLICE_NS; ns <= life_ns; ns += SLICE_NS) {
        bool is_in_kernel = random_below(10) == 0;
        if (ns % PERIOD_NS == PERIOD_NS / 2 && !is_in_kernel)
            meter_on_event(&meter);
        if (ns % TICK_NS == 0)
            periods += meter_on_tick(&meter, TICK_NS, is_in_kernel);
    }
    return periods;
}

static void kernel_time_adds_up_over_short_threads(void **state UNUSED)
{
    session.period_ns = session.event_period_ns = PERIOD_NS;
    session.tick_ns = TICK_NS;
    for (uint64_t ticks = 5; ticks <= 80; ticks *= 4) {
        uint64_t life_ns = ticks * TICK_NS + TICK_NS / 2;
        uint64_t periods = 0, expected = THREADS * life_ns / PERIOD_NS / 10;
        for (unsigned i = 0; i < THREADS; i++)
            periods += kernel_periods(life_ns);
        assert_in_range(periods, expected * 85 / 100, expected * 115 / 100);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(kernel_time_adds_up_over_short_threads)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
