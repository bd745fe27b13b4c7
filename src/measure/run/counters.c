#include "measure/run/counters.h"

#include "base/cleanup.h"

#include <linux/perf_event.h>
#include <math.h>
#include <sys/syscall.h>

#define READ_MISSES(cache) \
    ((cache) | PERF_COUNT_HW_CACHE_OP_READ << 8 | PERF_COUNT_HW_CACHE_RESULT_MISS << 16)

static const struct {
    enum metric metric;
    uint32_t type;
    uint64_t config;
} events[] = {
    {METRIC_INSTRUCTIONS, PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS},
    {METRIC_CYCLES, PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES},
    {METRIC_ICACHE_MISSES, PERF_TYPE_HW_CACHE, READ_MISSES(PERF_COUNT_HW_CACHE_L1I)},
    {METRIC_ITLB_MISSES, PERF_TYPE_HW_CACHE, READ_MISSES(PERF_COUNT_HW_CACHE_ITLB)},
    {METRIC_BRANCHES, PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_INSTRUCTIONS},
    {METRIC_BRANCH_MISSES, PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_MISSES},
};

// One perf event, counting user code from the process's next exec. -1 if it is not to be had.
static int counter_open(pid_t process, uint32_t type, uint64_t config)
{
    struct perf_event_attr attributes = {
        .size = sizeof attributes,
        .type = type,
        .config = config,
        .read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
        .disabled = 1,
        .enable_on_exec = 1,
        .inherit = 1,
        .exclude_kernel = 1, // as an ordinary user must
        .exclude_hv = 1,
    };
    return (int)syscall(SYS_perf_event_open, &attributes, process, -1, -1, PERF_FLAG_FD_CLOEXEC);
}

// NAN if it never counted.
static double counter_read(int counter)
{
    struct {
        uint64_t count, time_enabled, time_running;
    } reading;
    if (counter < 0 || read(counter, &reading, sizeof reading) != sizeof reading ||
        !reading.time_running)
        return NAN;
    // Events take turns when there are more of them than counters.
    return (double)reading.count * (double)reading.time_enabled / (double)reading.time_running;
}

struct counters counters_open(pid_t process)
{
    struct counters counters;
    for (enum metric metric = 0; metric < METRIC_COUNT; metric++)
        counters.fds[metric] = -1;
    for (size_t i = 0; i < COUNT_OF(events); i++)
        counters.fds[events[i].metric] = counter_open(process, events[i].type, events[i].config);
    return counters;
}

void counters_read(const struct counters *counters, struct sample *sample)
{
    for (size_t i = 0; i < COUNT_OF(events); i++)
        sample->values[events[i].metric] = counter_read(counters->fds[events[i].metric]);
}

void counters_cleanup(struct counters *counters)
{
    for (enum metric metric = 0; metric < METRIC_COUNT; metric++)
        fd_cleanup(&counters->fds[metric]);
}
