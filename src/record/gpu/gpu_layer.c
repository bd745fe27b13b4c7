// The layer is implicit. Those come above all that a program or VK_INSTANCE_LAYERS asks for, so
// validation checks our commands too, and the variables for explicit layers stay the user's own.
#include "record/gpu/gpu_layer.h"

#include "base/array.h"
#include "base/files/file.h"
#include "base/files/path.h"
#include "base/files/scratch.h"
#include "base/process/preload.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <jansson.h>
#include <poll.h>
#include <signal.h>
#include <sys/inotify.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/un.h>

#define MANIFEST_FOLDER "vulkan/implicit_layer.d"

// The address of a socket has little room.
static struct error *create_folder(char **out)
{
    CLEANUP(scratch) char *usual = NULL;
    TRY(scratch_create(&usual));
    if (strlen(usual) + sizeof "/" GPU_SOCKET_FILE > sizeof((struct sockaddr_un){0}).sun_path)
        return scratch_create_in("/tmp", out);
    *out = TAKE(usual);
    return NULL;
}

static struct error *write_manifest(struct gpu_layer *layer, const char *library)
{
    // Loaders warn programs of a layer that is for an older Vulkan than theirs.
    json_auto_t *manifest =
        json_pack("{ss s{ss ss ss ss ss ss s{ss}}}", "file_format_version", "1.1.2", "layer",
                  "name", GPU_LAYER_NAME, "type", "GLOBAL", "library_path", library, "api_version",
                  "1.4.0", "implementation_version", "1", "description", "huddle's frame analysis",
                  "disable_environment", "HUDDLE_GPU_DISABLE", "1");
    if (!manifest)
        return error_hint(error_new("the path %s is not UTF-8, which Vulkan needs", library),
                          "install huddle in another folder");
    AUTO_FREE char *text = json_dumps(manifest, 0);
    AUTO_FREE char *folder = path_join(layer->folder, MANIFEST_FOLDER);
    AUTO_FREE char *path = path_join(folder, "huddle.json");
    TRY(folder_create(folder, 0700));
    TRY(file_write(path, text, strlen(text)));
    layer->manifest_watch = inotify_init1(IN_CLOEXEC);
    inotify_add_watch(layer->manifest_watch, path, IN_OPEN | IN_ONESHOT);
    return NULL;
}

static struct error *map_control(struct gpu_layer *layer, const struct gpu_control *request)
{
    AUTO_FREE char *path = path_join(layer->folder, GPU_CONTROL_FILE);
    TRY(file_write(path, request, sizeof *request));
    layer->control_fd = open(path, O_RDWR | O_CLOEXEC);
    void *mapped =
        mmap(NULL, sizeof *request, PROT_READ | PROT_WRITE, MAP_SHARED, layer->control_fd, 0);
    if (mapped == MAP_FAILED)
        return error_errno("cannot map %s", path);
    layer->control = mapped;
    return NULL;
}

static struct error *start_listening(struct gpu_layer *layer)
{
    struct sockaddr_un address = {AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "%s/" GPU_SOCKET_FILE, layer->folder);
    layer->listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (bind(layer->listener, (struct sockaddr *)&address, sizeof address) != 0 ||
        listen(layer->listener, 1) != 0)
        return error_errno("cannot listen at %s", address.sun_path);
    return NULL;
}

static void add_settings(const struct gpu_layer *layer, char ***environment)
{
    arrput(*environment, text_format(GPU_FOLDER_VARIABLE "=%s", layer->folder));
    arrput(*environment, setting_with_first("XDG_CONFIG_DIRS", layer->folder, "/etc/xdg"));
    AUTO_FREE char *manifests = path_join(layer->folder, MANIFEST_FOLDER);
    if (getenv("VK_IMPLICIT_LAYER_PATH")) // it takes the place of the usual search
        arrput(*environment, setting_with_first("VK_IMPLICIT_LAYER_PATH", manifests, NULL));
    const char *enabled = getenv("VK_LOADER_LAYERS_ENABLE");
    if (getenv("VK_LOADER_LAYERS_DISABLE")) // it may be of all implicit layers
        arrput(*environment, text_format("VK_LOADER_LAYERS_ENABLE=" GPU_LAYER_NAME "%s%s",
                                         enabled ? "," : "", enabled ? enabled : ""));
}

struct error *gpu_layer_open(const struct gpu_control *request, char ***environment,
                             struct gpu_layer *out)
{
    AUTO_FREE char *library = NULL;
    TRY(error_hint(preload_find(GPU_LAYER_LIBRARY, &library),
                   "huddle's Vulkan layer is built only with Vulkan's headers and Python: install "
                   "libvulkan-dev and python3, and build huddle again"));
    TRY(create_folder(&out->folder));
    TRY(write_manifest(out, library));
    TRY(error_hint(map_control(out, request), "set TMPDIR to another folder"));
    TRY(error_hint(start_listening(out), "set TMPDIR to another folder"));
    add_settings(out, environment);
    return NULL;
}

void gpu_layer_cleanup(struct gpu_layer *layer)
{
    if (layer->control)
        munmap(layer->control, sizeof *layer->control);
    fd_cleanup(&layer->control_fd);
    fd_cleanup(&layer->listener);
    fd_cleanup(&layer->manifest_watch);
    scratch_cleanup(&layer->folder);
}

int gpu_layer_accept(struct gpu_layer *layer)
{
    int connection = accept4(layer->listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
    if (connection >= 0)
        fd_cleanup(&layer->listener);
    return connection;
}

// A lease is refused while anyone else has the file open or mapped.
bool gpu_layer_is_in_use(const struct gpu_layer *layer)
{
    fcntl(layer->control_fd, F_SETSIG, SIGURG); // harmless, should it be opened meanwhile
    if (fcntl(layer->control_fd, F_SETLEASE, F_WRLCK) != 0)
        return errno == EAGAIN;
    fcntl(layer->control_fd, F_SETLEASE, F_UNLCK);
    return false;
}

bool gpu_layer_was_noticed(const struct gpu_layer *layer)
{
    return poll(&(struct pollfd){layer->manifest_watch, POLLIN}, 1, 0) > 0;
}
