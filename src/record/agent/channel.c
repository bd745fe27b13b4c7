#include "record/agent/channel.h"

#include "base/process/signals.h"

#include <errno.h>
#include <limits.h>
#include <linux/futex.h>
#include <pthread.h>
#include <sys/eventfd.h>
#include <sys/mman.h>

enum {
    POLL_NS = 1000000,
    EAGER_LOOKS = 1000, // for an errand's result, and then
    PATIENT_LOOKS = 5000,
    LOOKS_WHILE_STOPPED = 100, // as all other agents wait meanwhile
    NAP_MICROSECONDS = 1000,
};

struct channel {
    struct agent_channel *shared;
    int file, doorbell;
    pthread_t listener;
    bool is_closing;
    struct robust_list_head robust_head;
    struct robust_list robust_entry;
};

#define LOAD(place) __atomic_load_n(&(place), __ATOMIC_SEQ_CST)
#define STORE(place, value) __atomic_store_n(&(place), value, __ATOMIC_SEQ_CST)

size_t channel_size(void)
{
    return roundup(sizeof(struct agent_channel), (size_t)getpagesize());
}

static void count_up(uint32_t *futex, const uint32_t *sleepers)
{
    __atomic_fetch_add(futex, 1, __ATOMIC_SEQ_CST);
    if (!sleepers || LOAD(*sleepers))
        syscall(SYS_futex, futex, FUTEX_WAKE, INT_MAX);
}

// However this thread ends, the kernel takes its id out of the channel.
static void *listen_for_knocks(void *context)
{
    struct channel *channel = context;
    struct agent_channel *shared = channel->shared;
    channel->robust_entry.next = &channel->robust_head.list;
    channel->robust_head = (struct robust_list_head){
        {&channel->robust_entry}, (char *)&shared->listener - (char *)&channel->robust_entry};
    syscall(SYS_set_robust_list, &channel->robust_head, sizeof channel->robust_head);
    STORE(shared->listener, (uint32_t)gettid());
    for (uint32_t rung = 0, knocks; knocks = LOAD(shared->knocks), !LOAD(channel->is_closing);
         rung = knocks) {
        if (knocks != rung)
            eventfd_write(channel->doorbell, 1);
        syscall(SYS_futex, &shared->knocks, FUTEX_WAIT, knocks,
                LOAD(shared->needs_polling) ? &(struct timespec){0, POLL_NS} : NULL);
    }
    return NULL;
}

struct channel *channel_open(int file, int doorbell)
{
    struct channel *channel = must_calloc(1, sizeof *channel);
    *channel = (struct channel){
        mmap(NULL, channel_size(), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0), file, doorbell};
    sigset_t before = signals_block_all();
    bool is_open = channel->shared != MAP_FAILED &&
                   pthread_create(&channel->listener, NULL, listen_for_knocks, channel) == 0;
    signals_set_mask(before);
    while (is_open && !LOAD(channel->shared->listener))
        sched_yield();
    if (is_open)
        return channel;
    munmap(channel->shared, channel_size());
    close(file);
    free(channel);
    return NULL;
}

void channel_close(struct channel *channel)
{
    STORE(channel->is_closing, true);
    count_up(&channel->shared->knocks, NULL);
    pthread_join(channel->listener, NULL);
    STORE(channel->shared->listener, 0);
    count_up(&channel->shared->answers, NULL);
    munmap(channel->shared, channel_size());
    close(channel->file);
    free(channel);
}

int channel_file(const struct channel *channel)
{
    return channel->file;
}

void channel_set_awake(struct channel *channel, bool is_awake)
{
    STORE(channel->shared->is_awake, is_awake);
}

void channel_start_polling(struct channel *channel)
{
    STORE(channel->shared->needs_polling, true);
    count_up(&channel->shared->knocks, NULL);
}

uint32_t channel_knocks(const struct channel *channel)
{
    return LOAD(channel->shared->knocks);
}

// One that was begun during the search may follow another that the search has passed, so it waits.
void channel_take(struct channel *channel, struct message **messages)
{
    struct agent_channel *shared = channel->shared;
    uint64_t end = LOAD(shared->next_sequence);
    size_t first = arrlenu(*messages);
    for (uint8_t *phase = shared->phases, *last = phase + AGENT_MESSAGES;
         (phase = memchr(phase, AGENT_READY, (size_t)(last - phase))); phase++) {
        size_t index = (size_t)(phase - shared->phases);
        if (LOAD(shared->messages[index].sequence) >= end)
            continue;
        arrput(*messages, ((struct message){shared->messages[index], channel, index}));
        bool is_awaited = arrlast(*messages).body.news != AGENT_FIRST_CALL;
        __atomic_store_n(phase, is_awaited ? AGENT_TAKEN : AGENT_FREE, __ATOMIC_RELEASE);
    }
    if (arrlenu(*messages) == first)
        return;
    qsort(*messages + first, arrlenu(*messages) - first, sizeof **messages, compare_uint64);
    if (arrlenu(*messages) - first > AGENT_MESSAGES / 2) // some may be waiting for room
        count_up(&shared->answers, &shared->sleepers);
}

void message_answer(const struct message *message)
{
    struct agent_channel *shared = message->channel->shared;
    STORE(shared->phases[message->index], AGENT_FREE);
    count_up(&shared->answers, &shared->sleepers);
}

// Patience is in looks rather than time, as job control stops huddle and the program together.
static int64_t run_errand(const struct remote *remote, struct system_call call)
{
    struct message *message = remote->context;
    struct agent_channel *shared = message->channel->shared;
    struct agent_errand *errand = &shared->errand;
    if (message->is_abandoned)
        return -ESRCH;
    pid_t thread = remote->thread ?: (pid_t)message->body.thread;
    errand->sequence = message->body.sequence;
    errand->number = call.number;
    memcpy(errand->arguments, call.arguments, sizeof call.arguments);
    STORE(errand->phase, AGENT_READY);
    count_up(&shared->answers, &shared->sleepers);
    for (int looks = 0, stopped = 0; looks < EAGER_LOOKS + PATIENT_LOOKS; looks++) {
        if (LOAD(errand->phase) == AGENT_FREE)
            return errand->result;
        if (looks < EAGER_LOOKS)
            sched_yield();
        else if (thread_has_ended(thread) ||
                 (stopped += thread_is_stopped(thread)) > LOOKS_WHILE_STOPPED)
            break;
        else
            usleep(NAP_MICROSECONDS);
    }
    STORE(errand->phase, AGENT_FREE);
    message->is_abandoned = true;
    return -ESRCH;
}

struct remote remote_of_sender(struct message *message, struct address_space *space,
                               uint64_t scratch, const struct sandbox *known)
{
    pid_t thread = space ? space->pid : 0;
    bool may_be_punished =
        (known->filters || known->has_unknown) && (!thread || thread_is_sandboxed(thread));
    return (struct remote){space,   thread,     may_be_punished ? known : NULL,
                           scratch, run_errand, message};
}
