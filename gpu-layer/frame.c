#include "frame.h"

#include "analyze/analysis.h"
#include "base/output.h"
#include "track/layouts.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    MOST_SUBMITS = 4096, // in a frame that no present ends
};

static struct gpu_control *control;
static char *folder;

// Held through an analysis, so other threads' submits wait. The analysis itself waits only for
// work that needs nothing more from any thread.
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static _Atomic enum stage {
    AWAITING,
    ANALYSING,
    COLLECTING, // the frame is over, but some of it has not run yet
    DONE,
} stage;

static struct {
    uint64_t presents, submits, labels;
    bool is_due;                     // the next submit starts the frame
    const struct label_stack *stack; // of the label that makes the frame
    uint32_t depth;                  // below that label
    uint64_t submits_taken;
    uint32_t devices; // that exist
} frame;

static void open_control(void)
{
    const char *given = secure_getenv(GPU_FOLDER_VARIABLE);
    AUTO_ARRAY char *path = NULL;
    text_add(&path, "%s/" GPU_CONTROL_FILE, given ? given : "");
    int file = given ? open(path, O_RDWR | O_CLOEXEC) : -1;
    if (file < 0)
        return;
    void *mapped = lseek(file, 0, SEEK_END) >= (off_t)sizeof *control
                       ? mmap(NULL, sizeof *control, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0)
                       : MAP_FAILED;
    close(file);
    folder = strdup(given);
    control = mapped == MAP_FAILED ? NULL : mapped;
    frame.is_due = control && control->trigger == GPU_AT_FRAME && control->number == 1;
}

struct gpu_control *frame_control(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, open_control);
    return control;
}

static void stop(void)
{
    stage = DONE;
    is_recording = false;
}

static void send_done(void)
{
    AUTO_ARRAY uint8_t *chunk = NULL;
    put_number(&chunk, now_ns());
    output_send(CHUNK_GPU_DONE, chunk, arrlenu(chunk));
    output_close();
    stop();
}

static void collect(const struct device *dying)
{
    if (stage != DONE && analyses_collect(dying) && stage == COLLECTING) {
        send_done();
        analyses_forget();
    }
}

static void end_frame(const char *note)
{
    if (note)
        send_note(0, note);
    stage = COLLECTING;
    collect(NULL);
}

static void begin_frame(struct device *device)
{
    uint32_t nobody = 0;
    if (!atomic_compare_exchange_strong(&control->claimant, &nobody, (uint32_t)getpid()) ||
        !output_open(folder)) {
        stop();
        return;
    }
    stage = ANALYSING;
    AUTO_ARRAY char *name = NULL;
    if (control->trigger == GPU_AT_LABEL)
        text_add(&name, "label %.*s", (int)sizeof control->label, control->label);
    else if (control->trigger == GPU_AT_SUBMIT ||
             (control->trigger == GPU_AT_REQUEST && control->submits))
        text_add(&name, "submit %" PRIu64, frame.submits);
    else
        text_add(&name, "frame %" PRIu64, frame.presents + 1);

    AUTO_ARRAY uint8_t *chunk = NULL;
    put_text(&chunk, device->properties.deviceName);
    put_text(&chunk, device->driver);
    put_text(&chunk, name);
    PUT_NUMBERS(&chunk, (uint64_t)getpid(), control->repeats, now_ns());
    output_send(CHUNK_GPU_FRAME, chunk, arrlenu(chunk));
    send_frame_event(name);
}

static void push_label(struct label_stack *stack, const char *name)
{
    if (control->trigger == GPU_AT_LABEL &&
        strncmp(name, control->label, sizeof control->label) == 0) {
        control->labels_seen++;
        if (++frame.labels == control->number) {
            frame.is_due = true;
            frame.stack = stack;
            frame.depth = stack->depth;
        }
    }
    if (stack->depth < MOST_LABELS)
        *stpncpy(stack->names[stack->depth], name, strnlen(name, LABEL_SIZE - 1)) = '\0';
    stack->depth++;
}

static void pop_label(struct label_stack *stack)
{
    stack->depth -= stack->depth > 0;
    if (stack == frame.stack && stack->depth <= frame.depth)
        frame.stack = NULL;
}

static void follow_label(const struct command *command, void *stack)
{
    if (command->type->role == ROLE_BEGIN_LABEL)
        push_label(stack, label_name(command));
    if (command->type->role == ROLE_END_LABEL)
        pop_label(stack);
}

static void add_open_labels(struct arena *arena, const struct label_stack *stack, const char ***out)
{
    for (uint32_t i = 0; i < MIN(stack->depth, MOST_LABELS); i++)
        arrput(*out, arena_text(arena, stack->names[i]));
}

static bool takes_submit(struct device *device)
{
    control->submits_seen++;
    frame.submits++;
    frame.is_due |= control->trigger == GPU_AT_SUBMIT && frame.submits == control->number;
    frame.is_due |= control->trigger == GPU_AT_REQUEST && control->submits && control->is_requested;
    if (stage == AWAITING && frame.is_due)
        begin_frame(device);
    else if (stage == AWAITING && control->claimant)
        stop();
    return stage == ANALYSING;
}

static void end_if_complete(void)
{
    if (stage != ANALYSING)
        return;
    if (control->submits ? frame.submits_taken >= control->submits
                         : control->trigger == GPU_AT_LABEL && !frame.stack)
        end_frame(NULL);
    else if (!control->submits && frame.submits_taken >= MOST_SUBMITS)
        end_frame("it was ended after 4,096 submits; choose some with --submit and --submits");
}

// Analyses the batches that are of the frame. `done` is how many have been submitted on the way.
static VkResult watch_submit(const struct submit_call *call, uint32_t *done)
{
    struct queue *queue = queue_of(call->device, call->queue);
    LOCK(&lock);
    collect(NULL);
    for (uint32_t i = 0; i < call->count && queue && stage <= ANALYSING && is_recording; i++) {
        batch_note_semaphores(call, i);
        AUTO_ARRAY VkCommandBuffer *buffers = batch_buffers(call, i);
        if (!buffers)
            continue;
        AUTO_ARENA struct arena arena = {0};
        AUTO_ARRAY const char **labels = NULL;
        add_open_labels(&arena, &queue->own_labels, &labels);
        add_open_labels(&arena, &queue->command_labels, &labels);
        EACH (buffer, buffers)
            recording_follow(FIND(call->device, COMMAND_BUFFER, *buffer), follow_label,
                             &queue->command_labels);
        if (!takes_submit(call->device)) {
            EACH (buffer, buffers)
                layouts_follow(FIND(call->device, COMMAND_BUFFER, *buffer));
            continue;
        }

        VkResult result =
            i > *done ? batches_submit(call, *done, i - *done, VK_NULL_HANDLE) : VK_SUCCESS;
        if (result == VK_SUCCESS)
            result =
                analyze_batch(&(struct analysis_job){call, i, buffers, queue, labels, control});
        *done = i + 1;
        frame.submits_taken++;
        end_if_complete();
        if (result != VK_SUCCESS)
            return result;
    }
    return VK_SUCCESS;
}

static VkResult submit(const struct submit_call *call, VkFence fence)
{
    uint32_t done = 0;
    VkResult result = stage == DONE ? VK_SUCCESS : watch_submit(call, &done);
    if (result != VK_SUCCESS || (done && done == call->count && !fence))
        return result;
    return batches_submit(call, done, call->count - done, fence);
}

static VkResult submit_1(VkQueue queue, uint32_t count, const VkSubmitInfo *batches, VkFence fence)
{
    return submit(&(struct submit_call){device_of(queue), queue, batches, count, false}, fence);
}

static VkResult submit_2(VkQueue queue, uint32_t count, const VkSubmitInfo2 *batches, VkFence fence)
{
    return submit(&(struct submit_call){device_of(queue), queue, batches, count, true}, fence);
}

static VkResult present(VkQueue queue, const VkPresentInfoKHR *info)
{
    uint64_t start_ns = now_ns();
    VkResult result = device_of(queue)->calls.QueuePresentKHR(queue, info);
    if (stage == DONE)
        return result;
    LOCK(&lock);
    collect(NULL);
    bool ends_frame = !control->submits && control->trigger != GPU_AT_LABEL;
    if (stage == AWAITING && frame.is_due && ends_frame)
        begin_frame(device_of(queue));
    if (stage == ANALYSING)
        send_activity(GPU_PRESENTING, thread_id(), "vkQueuePresentKHR", start_ns, now_ns(), 0, 0);
    if (stage == ANALYSING && ends_frame)
        end_frame(frame.submits_taken ? NULL : "nothing was submitted in this frame");

    control->presents_seen++;
    frame.presents++;
    frame.is_due |= control->trigger == GPU_AT_FRAME && frame.presents + 1 == control->number;
    frame.is_due |= control->trigger == GPU_AT_REQUEST && control->is_requested;
    return result;
}

static void begin_label(VkQueue handle, const VkDebugUtilsLabelEXT *label)
{
    struct device *device = device_of(handle);
    struct queue *queue = queue_of(device, handle);
    if (queue && stage != DONE) {
        LOCK(&lock);
        push_label(&queue->own_labels, label->pLabelName);
    }
    device->calls.QueueBeginDebugUtilsLabelEXT(handle, label);
}

static void end_label(VkQueue handle)
{
    struct device *device = device_of(handle);
    struct queue *queue = queue_of(device, handle);
    if (queue && stage != DONE) {
        LOCK(&lock);
        pop_label(&queue->own_labels);
        if (stage == AWAITING && frame.is_due && control->trigger == GPU_AT_LABEL && !frame.stack)
            begin_frame(device);
        end_if_complete();
    }
    device->calls.QueueEndDebugUtilsLabelEXT(handle);
}

void frame_poll(void)
{
    if ((stage == ANALYSING || stage == COLLECTING) && pthread_mutex_trylock(&lock) == 0) {
        collect(NULL);
        pthread_mutex_unlock(&lock);
    }
}

void frame_gain_device(void)
{
    LOCK(&lock);
    control->devices++;
    frame.devices++;
    if (stage == ANALYSING)
        control->is_at_rest = false;
}

// The frame goes on, as the program may have another device, or make one.
void frame_lose_device(struct device *device)
{
    LOCK(&lock);
    collect(device);
    if (--frame.devices == 0 && stage == ANALYSING)
        control->is_at_rest = true;
}

// The driver may be gone by now, so what has not been collected is lost.
__attribute__((destructor)) static void end_with_process(void)
{
    if (stage != ANALYSING || control->claimant != (uint32_t)getpid() ||
        pthread_mutex_trylock(&lock) != 0)
        return;
    send_note(0, "the program stopped drawing before this frame was over");
    if (!analyses_are_pending())
        send_done();
    pthread_mutex_unlock(&lock);
}

const struct hook frame_hooks[] = {
    HOOK(QueueSubmit, submit_1),
    HOOK_WITH_KHR(QueueSubmit2, submit_2),
    HOOK(QueuePresentKHR, present),
    HOOK(QueueBeginDebugUtilsLabelEXT, begin_label),
    HOOK(QueueEndDebugUtilsLabelEXT, end_label),
    {0},
};
