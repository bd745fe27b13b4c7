#include "measure/run/counters.h"

#include "base/array.h"
#include "base/files/file.h"
#include "base/files/path.h"

#include <glob.h>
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

// Events take turns when there are more of them than counters, and on a hybrid CPU each runs only
// while the process is on its kind of core. NAN if none ever did.
static double counter_read(const int *fds)
{
    double count = 0, enabled = 0, running = 0;
    EACH (fd, fds) {
        uint64_t reading[3];
        if (read(*fd, reading, sizeof reading) != sizeof reading)
            return NAN;
        count += (double)reading[0];
        enabled = fmax(enabled, (double)reading[1]);
        running += (double)reading[2];
    }
    return running > 0 ? count * enabled / running : NAN;
}

// An array of the types of the PMUs that list CPUs of their own; or else of 0, for the only one.
static uint64_t *core_pmus(void)
{
    uint64_t *types = NULL;
    glob_t found = {0};
    glob("/sys/bus/event_source/devices/*/cpus", 0, NULL, &found);
    for (size_t i = 0; found.gl_pathc > 1 && i < found.gl_pathc; i++) {
        AUTO_FREE char *folder = path_folder(found.gl_pathv[i]);
        AUTO_FREE char *path = path_join(folder, "type");
        AUTO_FREE char *type = file_read_small(path);
        arrput(types, type ? strtoull(type, NULL, 10) : 0);
    }
    globfree(&found);
    if (!types)
        arrput(types, 0);
    return types;
}

struct counters counters_open(pid_t process)
{
    struct counters counters = {0};
    AUTO_ARRAY uint64_t *pmus = core_pmus();
    for (size_t i = 0; i < COUNT_OF(events); i++)
        EACH (pmu, pmus)
            arrput(counters.fds[events[i].metric],
                   counter_open(process, events[i].type,
                                *pmu << PERF_PMU_TYPE_SHIFT | events[i].config));
    return counters;
}

void counters_read(const struct counters *counters, struct sample *sample)
{
    for (size_t i = 0; i < COUNT_OF(events); i++)
        sample->values[events[i].metric] = counter_read(counters->fds[events[i].metric]);
}

void counters_cleanup(struct counters *counters)
{
    for (enum metric metric = 0; metric < METRIC_COUNT; metric++) {
        EACH (fd, counters->fds[metric])
            fd_cleanup(fd);
        arrfree(counters->fds[metric]);
    }
}
