#include "record/agent/agents.h"

#include "base/clock.h"
#include "record/agent/agents_state.h"
#include "record/agent/guards.h"

#include <sched.h>
#include <sys/eventfd.h>

// A request is soon followed by another, and to sleep in between would cost more than to serve it.
static const double eager_seconds = 500e-6, longest_turn = 5e-3;
static const double seconds_to_find_lender = 1;

struct agents *agents_new(struct module_table *table)
{
    struct agents *agents = must_calloc(1, sizeof *agents);
    *agents = (struct agents){table, .doorbell = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC),
                              .counter.call_edges.module_table = table};
    return agents;
}

static struct host_work work_on(struct agents *agents, struct host *host, uint64_t start,
                                uint64_t size)
{
    return (struct host_work){host,  agents->module_table, &agents->counter, &agents->sandbox,
                              start, start + size};
}

static void note_first_call(struct agents *agents, struct module *module, struct site *site,
                            const struct agent_message *body)
{
    struct module_table *table = agents->module_table;
    module_table_note_call(table, module, site, (pid_t)body->thread,
                           body->time_ns ?: clock_now_ns());
    struct patcher *patcher = counter_patcher(&agents->counter, (uint32_t)body->arguments[2]);
    if (patcher && patcher->module == module && site->is_watched && !site->ends_run &&
        !patcher_note_call(patcher, site) &&
        !cold_part_stem(&module->binary->functions[site->function]))
        module_table_note_uncounted(
            table, module, patcher->is_full ? NULL : &module->binary->functions[site->function],
            patcher->is_full ? "there was no room left for stubs" : "it has no room for a patch");
}

static void see_mark(struct agents *agents, struct module *module, struct site *site,
                     const struct agent_message *body)
{
    struct module_table *table = agents->module_table;
    if (table->is_waiting) {
        agents->holds_last = agents->reached_from = site->starts_window;
    } else if (site->ends_run) {
        agents->holds_last = agents->reached_until = true;
        note_first_call(agents, module, site, body);
        if (site->is_watched)
            counter_add_arrival(
                &agents->counter, (uint32_t)body->arguments[2], body->arguments[3],
                module_table_function(table, module, &module->binary->functions[site->function]));
    }
}

static void see_site(struct agents *agents, const struct agent_message *body)
{
    struct module_table *table = agents->module_table;
    struct module *module =
        body->arguments[0] < arrlenu(table->modules) ? table->modules[body->arguments[0]] : NULL;
    if (!module || body->arguments[1] >= arrlenu(module->sites))
        return;
    struct site *site = &module->sites[body->arguments[1]];
    struct patcher *patcher = counter_patcher(&agents->counter, (uint32_t)body->arguments[2]);
    if (body->news == AGENT_MARK)
        see_mark(agents, module, site, body);
    else if (body->news == AGENT_NEEDS_PATCH && patcher && patcher->module == module)
        patcher_offer(patcher, site);
    if (body->news == AGENT_NEEDS_PATCH && !table->is_waiting)
        module_table_note_call(table, module, site, (pid_t)body->thread,
                               body->time_ns ?: clock_now_ns());
    else if (body->news == AGENT_FIRST_CALL && !table->is_waiting)
        note_first_call(agents, module, site, body);
}

// Stubs hold copies of instructions, which would not follow a change.
static void see_unlocking(struct agents *agents, struct host *host, uint64_t start, uint64_t size)
{
    struct host_work work = work_on(agents, host, start, size);
    if (host->state.counts_calls)
        agents->holds_last = agents->gave_way = true;
    else
        host_remove_detours(&work);
}

static void see_request(struct agents *agents, struct message *message)
{
    const struct agent_message *body = &message->body;
    CLEANUP(host) struct host *host = host_of_sender(message, agents->channels, &agents->sandbox);
    if (!host) {
        agents->missed_programs += (body->news == AGENT_EXEC || body->news == AGENT_MAPPED) &&
                                   thread_is_out_of_reach((pid_t)body->thread);
        agents->sandbox.has_unknown |= body->news == AGENT_FILTER;
        return;
    }
    struct host_work work = work_on(agents, host, body->arguments[0], body->arguments[1]);
    switch (body->news) {
    case AGENT_MAPPED:
        agents_see_mapped(agents, message, host);
        break;
    case AGENT_UNLOCKING:
        see_unlocking(agents, host, body->arguments[0], body->arguments[1]);
        break;
    case AGENT_LOCKED:
        if (host->state.unlocked_end)
            host_arm(&work);
        break;
    case AGENT_EXEC:
        agents_see_exec(agents, message, host);
        break;
    case AGENT_EXEC_FAILED:
        agents_see_exec_failed(agents, host->space.pid);
        break;
    case AGENT_FILTER:
        sandbox_add(&agents->sandbox, &host->space, body->arguments[0]);
        HOST_SET(host, filter_is_harmless, agent_can_work_in(&agents->sandbox));
        break;
    }
}

static void see(struct agents *agents, struct message *message)
{
    const struct agent_message *body = &message->body;
    if (body->news <= AGENT_MARK)
        see_site(agents, body);
    else if (body->news == AGENT_THREAD || body->news == AGENT_FORK)
        counter_expect_company(&agents->counter, (uint32_t)body->arguments[0],
                               body->news == AGENT_THREAD, body->news == AGENT_FORK);
    else
        see_request(agents, message);
}

// Returns whether anyone was waiting.
static bool take_messages(struct agents *agents)
{
    bool had_request = false;
    EACH (channel, agents->channels)
        channel_take(*channel, &agents->messages);
    while (agents->next_message < arrlenu(agents->messages) && !agents->holds_last) {
        struct message *message = &agents->messages[agents->next_message++];
        see(agents, message);
        if (message->body.news != AGENT_FIRST_CALL && !agents->holds_last)
            message_answer(message);
        had_request |= message->body.news != AGENT_FIRST_CALL ||
                       module_table_counts_calls(agents->module_table);
    }
    if (!agents->holds_last) {
        ARRAY_CLEAR(agents->messages);
        agents->next_message = 0;
    }
    return had_request;
}

static uint32_t all_knocks(const struct agents *agents)
{
    uint32_t knocks = 0;
    EACH (channel, agents->channels)
        knocks += channel_knocks(*channel);
    return knocks;
}

static void set_awake(struct agents *agents, bool is_awake)
{
    EACH (channel, agents->channels)
        channel_set_awake(*channel, is_awake);
}

// A thread that is on its way to exec needs the owner to wait for it.
static void serve_eagerly(struct agents *agents)
{
    set_awake(agents, true);
    double now = clock_now(), end_of_turn = now + longest_turn, deadline = now;
    uint32_t seen = all_knocks(agents) - 1;
    while (now <= MIN(deadline, end_of_turn) && !agents->holds_last) {
        uint32_t knocks = all_knocks(agents);
        if (knocks != seen && take_messages(agents))
            deadline = hmlen(agents->execs) ? 0 : clock_now() + eager_seconds;
        else
            sched_yield();
        seen = knocks;
        now = clock_now();
    }
    set_awake(agents, false);
    take_messages(agents);
    if (deadline > now)
        eventfd_write(agents->doorbell, 1);
}

static void withdraw(struct agents *agents)
{
    CLEANUP(hosts) struct host **hosts = hosts_find(agents->channels);
    double deadline = agents->is_attached ? deadline_after(seconds_to_find_lender) : 0;
    EACH (host, hosts) {
        struct host_work work = work_on(agents, *host, 0, UINT64_MAX);
        host_remove_agent(&work, deadline);
    }
    EACH (channel, agents->channels)
        channel_close(*channel);
    arrfree(agents->channels);
    for (ptrdiff_t i = hmlen(agents->execs); i-- > 0;)
        agents_see_exec_failed(agents, agents->execs[i].key);
}

void agents_serve(struct agents *agents)
{
    eventfd_read(agents->doorbell, &(eventfd_t){0});
    if (agents->is_stopped) {
        withdraw(agents);
        return;
    }
    if (agents->holds_last) { // the window has opened, and the same call may close it
        agents->holds_last = false;
        agents->next_message--;
    }
    serve_eagerly(agents);
}

void agents_open_window(struct agents *agents)
{
    counter_skip(&agents->counter);
    CLEANUP(hosts) struct host **hosts = hosts_find(agents->channels);
    agents->missed_programs += !hosts && agents_are_busy(agents);
    EACH (host, hosts) {
        struct host_work work = work_on(agents, *host, 0, UINT64_MAX);
        agents->missed_programs += !host_arm(&work) && !thread_has_ended((*host)->space.pid);
    }
    eventfd_write(agents->doorbell, 1);
}

void agents_publish(struct agents *agents)
{
    if (!agents->is_stopped)
        take_messages(agents);
    counter_gather(&agents->counter);
    call_edges_publish(&agents->counter.call_edges);
}

void agents_stop(struct agents *agents)
{
    take_messages(agents);
    counter_stop(&agents->counter);
    agents->is_stopped = true;
    eventfd_write(agents->doorbell, 1);
}

void agents_free(struct agents *agents)
{
    if (!agents)
        return;
    agents->is_stopped = true;
    withdraw(agents);
    counter_cleanup(&agents->counter);
    sandbox_cleanup(&agents->sandbox);
    hmfree(agents->execs);
    arrfree(agents->messages);
    close(agents->doorbell);
    free(agents);
}

bool agents_are_busy(const struct agents *agents)
{
    bool is_busy = hmlen(agents->execs) > 0;
    EACH (channel, agents->channels)
        is_busy = is_busy || remote_file_is_in_use(channel_file(*channel));
    return is_busy;
}

int agents_doorbell(const struct agents *agents)
{
    return agents->doorbell;
}

bool agents_reached_from(const struct agents *agents)
{
    return agents->reached_from;
}

bool agents_reached_until(const struct agents *agents)
{
    return agents->reached_until;
}

bool agents_gave_way(const struct agents *agents)
{
    return agents->gave_way;
}

size_t agents_missed_programs(const struct agents *agents)
{
    return agents->missed_programs;
}
