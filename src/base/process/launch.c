#include "base/process/launch.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

_Noreturn void exec_when_released(char *const *argv, int gate, bool own_group)
{
    if (own_group) {
        setpgid(0, 0);
        prctl(PR_SET_PDEATHSIG, SIGKILL);
    }
    pid_t self = getpid();
    char go;
    if (TEMP_FAILURE_RETRY(write(gate, &self, sizeof self)) != sizeof self ||
        TEMP_FAILURE_RETRY(read(gate, &go, 1)) != 1)
        _exit(EXIT_FAILURE);
    close(gate);
    execvp(argv[0], argv);
    int status = errno == ENOENT ? 127 : 126; // as shells have it
    dprintf(STDERR_FILENO, "huddle: cannot run %s: %s\n", argv[0], strerror(errno));
    _exit(status);
}
