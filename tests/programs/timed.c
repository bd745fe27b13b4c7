// A game loop for the tests of reports. `./app MS BYTES [ZONE]`: physics sleeps for MS in one
// frame, the level's mesh takes BYTES, and ZONE is one more zone.
#include <huddle/huddle.h>

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void load_level(size_t mesh_bytes)
{
    HUDDLE_MEMORY_ZONE("level");
    HUDDLE_ALLOC(1, 1000);
    HUDDLE_ALLOC(2, 1000);
    HUDDLE_ALLOC(3, 70);
    HUDDLE_MEMORY_ZONE("mesh");
    HUDDLE_ALLOC(4, mesh_bytes);
    usleep(2000);
    HUDDLE_FREE(4);
}

static void run_frame(int number, unsigned physics_ms)
{
    HUDDLE_ZONE("tick");
    HUDDLE_ENTER("physics");
    usleep(number == 3 ? physics_ms * 1000 : 0);
    HUDDLE_LEAVE();
    HUDDLE_MEMORY_ZONE("strings");
    for (int i = 0; i < 100; i++) {
        HUDDLE_ALLOC(5, 16);
        HUDDLE_FREE(5);
    }
    HUDDLE_PLOT("tenths", number * 0.1);
}

int main(int argc, char **argv)
{
    HUDDLE_THREAD_NAME("game");
    HUDDLE_MESSAGE("say \"%s\", then go", "hi");
    load_level(strtoul(argv[2], NULL, 10));
    HUDDLE_FREE(99);
    HUDDLE_FRAME();
    for (int number = 1; number <= 4; number++) {
        run_frame(number, (unsigned)strtoul(argv[1], NULL, 10));
        HUDDLE_FRAME();
    }
    for (int i = 3; i < argc; i++) {
        HUDDLE_ZONE(argv[i]);
        usleep(2000);
        if (strcmp(argv[i], "crash") == 0)
            raise(SIGKILL);
    }
}
