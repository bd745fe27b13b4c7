// Speaks to `huddle record --mode gpu` as the layer does, with the messages of a file.
//
//   gpu_sender FILE [crash|endless|late]
#include "gpu-layer/protocol.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#ifdef WITH_ZONES
#include <huddle/huddle.h>
#endif

int main(int argc, char **argv)
{
#ifdef WITH_ZONES
    HUDDLE_ZONE("render");
#endif
    const char *manner = argc > 2 ? argv[2] : "";
    static char bytes[1 << 24];
    ssize_t size = read(open(argv[1], O_RDONLY), bytes, sizeof bytes);
    if (chdir(getenv(GPU_FOLDER_VARIABLE)) != 0)
        return 9;
    struct gpu_control *control = mmap(NULL, sizeof *control, PROT_READ | PROT_WRITE, MAP_SHARED,
                                       open(GPU_CONTROL_FILE, O_RDWR), 0);
    control->instances_tried = control->instances = control->devices = 1;
    while (control->trigger == GPU_AT_REQUEST && !control->is_requested)
        usleep(1000);
    if (strcmp(manner, "late") == 0)
        usleep(800000);
    control->claimant = (uint32_t)getpid();

    struct sockaddr_un address = {AF_UNIX, GPU_SOCKET_FILE};
    int fd = socket(AF_UNIX, SOCK_STREAM, 0);
    size -= strcmp(manner, "crash") == 0 ? 5000 : 0;
    if (connect(fd, (struct sockaddr *)&address, sizeof address) != 0 ||
        write(fd, bytes, (size_t)size) != size)
        return 9;
    if (strcmp(manner, "crash") == 0)
        raise(SIGKILL);
    if (strcmp(manner, "endless") == 0)
        pause();
    return 0;
}
