// Starts up, says so, and serves until a file named `stop` appears.
#include "step.h"

#include <signal.h>
#include <stdio.h>

STEP(load)
STEP(shut_down)

static volatile sig_atomic_t was_interrupted;

static void on_interrupt(int number)
{
    was_interrupted = number;
}

KEEP void serve(void)
{
    FILE *pid = fopen("pid", "w");
    fprintf(pid, "%d\n", getpid());
    fclose(pid);
    puts("listening on port 0");
    while (access("stop", F_OK) != 0 && !was_interrupted)
        usleep(2000);
}

int main(void)
{
    signal(SIGINT, on_interrupt);
    load();
    serve();
    shut_down();
    return was_interrupted ? 42 : 0;
}
