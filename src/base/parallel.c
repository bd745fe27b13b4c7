#include "base/parallel.h"

#include "base/array.h"
#include "base/process/signals.h"

#include <pthread.h>
#include <sched.h>

struct worker {
    void (*work)(struct part part, void *context);
    void *context;
    struct part part;
    pthread_t thread;
    bool has_thread;
};

static void *run(void *context)
{
    struct worker *worker = context;
    worker->work(worker->part, worker->context);
    return NULL;
}

void in_parallel(size_t count, size_t least, void (*work)(struct part part, void *context),
                 void *context)
{
    cpu_set_t cpus;
    size_t parts = sched_getaffinity(0, sizeof cpus, &cpus) == 0 ? (size_t)CPU_COUNT(&cpus) : 1;
    parts = MAX(MIN(MIN(parts, MOST_PARTS), count / least), 1);
    struct worker workers[MOST_PARTS];
    sigset_t before = signals_block_all();
    for (size_t i = 0; i < parts; i++) {
        workers[i] =
            (struct worker){work, context, {i, count * i / parts, count * (i + 1) / parts}};
        workers[i].has_thread =
            i > 0 && pthread_create(&workers[i].thread, NULL, run, &workers[i]) == 0;
    }
    signals_set_mask(before);
    for (size_t i = 0; i < parts; i++) {
        if (workers[i].has_thread)
            pthread_join(workers[i].thread, NULL);
        else
            run(&workers[i]);
    }
}
