// huddle-launch GATE PROGRAM ARGS: starts the programs that huddle measures.
//
// The kernel carries a process's peak RSS across exec, and fork starts it at the parent's size.
// So the child is forked from a program that has done nothing yet, as that program's sibling.
#include "base/process/launch.h"

#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    if (argc < 3) {
        fputs("This is a part of huddle. Run huddle itself.\n", stderr);
        return 2;
    }
    if (syscall(SYS_clone, CLONE_PARENT | SIGCHLD, NULL, NULL, NULL, NULL) == 0)
        exec_when_released(argv + 2, (int)strtol(argv[1], NULL, 10), true);
}
