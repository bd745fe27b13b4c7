// Frames, nested zones, awkward names, spans and messages, for the viewer's event list.
// Usage: events FRAMES ZONES, where a second thread enters that many zones within the third frame.
#include <huddle/huddle.h>

#include <pthread.h>
#include <stdlib.h>

static void *work(void *zones)
{
    HUDDLE_THREAD_NAME("Worker");
    for (long i = strtol(zones, NULL, 10); i > 0; i--) {
        HUDDLE_ZONE("%s", i % 500 == 499 && i > 200000 ? "Rare job" : "Job");
    }
    return NULL;
}

static void update(long frame)
{
    HUDDLE_ZONE("Update");
    {
        HUDDLE_ZONE("=1+1");
    }
    {
        HUDDLE_ZONE("a\t\"b\" <img src=x>");
        HUDDLE_ZONE("Innermost");
    }
    if (frame % 500 == 1)
        HUDDLE_MESSAGE("Saved in frame %ld", frame);
}

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    HUDDLE_THREAD_NAME("Main");
    HUDDLE_ZONE("Run");
    HUDDLE_FRAME();
    HUDDLE_SPAN_BEGIN(1, "Download");
    for (long frame = 1, frames = strtol(argv[1], NULL, 10); frame <= frames; frame++) {
        update(frame);
        if (frame == 3) {
            pthread_t worker;
            pthread_create(&worker, NULL, work, argv[2]);
            pthread_join(worker, NULL);
            HUDDLE_SPAN_END(1);
        }
        HUDDLE_FRAME();
    }
    return 0;
}
