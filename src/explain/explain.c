#include "explain/explain.h"

#include "base/array.h"
#include "base/clock.h"
#include "base/files/path.h"
#include "base/text.h"
#include "explain/advice.h"
#include "explain/dependencies.h"
#include "explain/fault_cost.h"
#include "explain/figures.h"
#include "explain/probe/probe.h"
#include "measure/run/page_cache.h"
#include "measure/statistics/statistics.h"

enum {
    MOST_ROUNDS = 300,
    MOST_MEMORY_RUNS = 9,
    MOST_BYTES_REREAD = 1 << 30, // of one file that is no module, to learn how much a run read
};

struct session {
    const struct explain_request *request;
    struct catalog *catalog;
    double patience;
    double stop_ns[PROBE_CALLS + 1]; // as the last run of each kind found it
    int status;                      // of a plain run
    char **files;                    // array: all that a run reads
    size_t runs;
    char *other_ending;
};

static void session_cleanup(struct session *session)
{
    strings_cleanup(&session->files);
    free(session->other_ending);
}

static struct error *make_ready(struct session *session, bool is_cold)
{
    if (session->request->show_progress)
        session->request->show_progress(session->runs++);
    TRY(run_prepare(session->request->rules));
    EACH (file, is_cold ? session->files : NULL)
        page_cache_evict(*file);
    return NULL;
}

// Nothing watches it, unless only a breakpoint can end it. The first run with breakpoints has to
// see the system calls, to learn whether the program shuts huddle out.
static struct error *run_plain(struct session *session, bool is_cold, struct sample *out)
{
    TRY(make_ready(session, is_cold));
    struct run_plan plan = {session->request->command, session->request->rules,
                            .patience = session->patience, .is_rehearsal = !session->patience};
    CLEANUP(run_result) struct run_result result = {0};
    CLEANUP(start_trace) struct start_trace ignored = {0};
    TRY(session->catalog->until ? probe_run(plan, plan.is_rehearsal ? PROBE_CALLS : PROBE_MARK, 0,
                                            session->catalog, &ignored, &result)
                                : run_command(&plan, &result));
    session->status = result.behaviour.status;
    *out = result.sample;
    return NULL;
}

// Adds the trace to an array. A program may fail only because it is traced, as one with
// LeakSanitizer does at its very end, and what came before still counts.
static struct error *run_probed(struct session *session, enum probe_kind kind, bool is_cold,
                                struct start_trace **traces)
{
    TRY(make_ready(session, is_cold));
    struct run_rules rules = *session->request->rules;
    rules.allow_failure = true;
    struct run_plan plan = {session->request->command, &rules, .patience = session->patience};
    CLEANUP(run_result) struct run_result result = {0};
    arrput(*traces, (struct start_trace){0});
    TRY(probe_run(plan, kind, session->stop_ns[kind], session->catalog, &arrlast(*traces),
                  &result));
    if (kind > PROBE_PHASES) // which has too few stops to tell, or for them to matter
        session->stop_ns[kind] = arrlast(*traces).stop_ns;
    if (!arrlast(*traces).images)
        return error_hint(error_new("`%s` could not be started", plan.command),
                          "check that it runs by itself");
    if (result.behaviour.status != session->status && !session->other_ending)
        session->other_ending = status_describe(result.behaviour.status);
    return NULL;
}

// The counts are those of the last run, and the resident bytes the median.
static struct error *survey_memory(struct session *session, struct start_trace **traces)
{
    double deadline = clock_now() + session->request->seconds / 3;
    for (int run = 0; run == 0 || (run < MOST_MEMORY_RUNS && clock_now() < deadline); run++) {
        EACH (each, session->catalog->modules) {
            struct start_module *module = *each;
            module->loads = module->lazy_lookups = module->own_lazy_lookups = 0;
            module->residency.bytes = 0;
        }
        TRY(run_probed(session, PROBE_MEMORY, false, traces));
        EACH (module, session->catalog->modules)
            if ((*module)->loads)
                arrput((*module)->resident_bytes, (double)(*module)->residency.bytes);
    }
    EACH (module, session->catalog->modules)
        if ((*module)->loads)
            (*module)->residency.bytes = (uint64_t)summarize((*module)->resident_bytes).median;
    return NULL;
}

// The runs that find what the timed ones need, and all that is not a time.
static struct error *survey(struct session *session)
{
    struct sample first;
    TRY(run_plain(session, false, &first));
    session->patience = 60 + 100 * first.values[METRIC_WALL_TIME];

    CLEANUP(traces) struct start_trace *traces = NULL;
    TRY(run_probed(session, PROBE_CALLS, false, &traces));
    EACH (span, session->request->is_cold ? traces->spans : NULL)
        if (span->kind == SPAN_READ && path_is_file(span->name))
            strings_add_once(&session->files, span->name);
    TRY(survey_memory(session, &traces));
    TRY(run_probed(session, PROBE_USE, false, &traces));
    TRY(run_probed(session, PROBE_CONSTRUCTORS, false, &traces));
    EACH (module, session->catalog->modules)
        strings_add_once(&session->files, (*module)->path);
    return NULL;
}

// The kinds take turns, so that a change in the machine's load reaches them all. The phases come
// first: the details get no more time than they do.
static struct error *run_rounds(struct session *session, struct timed_runs *runs)
{
    const struct explain_request *request = session->request;
    double start = clock_now(), deadline = start + request->seconds, on_details = 0;
    for (size_t round = 0; round < MOST_ROUNDS; round++) {
        bool is_owed = round < request->least_rounds;
        if (!is_owed && clock_now() > deadline)
            break;
        TRY(run_plain(session, request->is_cold, arraddnptr(runs->plain, 1)));
        TRY(run_probed(session, PROBE_PHASES, request->is_cold, &runs->phases));
        double now = clock_now();
        if (on_details > (now - start) / 2 && !(is_owed && now < deadline))
            continue;
        TRY(run_probed(session, PROBE_CONSTRUCTORS, request->is_cold, &runs->constructors));
        TRY(run_probed(session, PROBE_CALLS, request->is_cold, &runs->calls));
        on_details += clock_now() - now;
    }
    return NULL;
}

struct reread {
    const char *path;
    uint64_t *bytes;
};

// No call tells an ordinary user which pages of a system's file are in memory. But what a cold run
// has read is what need not be read again after it.
static struct error *count_read_bytes(struct session *session, struct explanation *out)
{
    AUTO_ARRAY struct reread *files = NULL;
    EACH (figures, out->modules)
        arrput(files, ((struct reread){figures->module->path, &figures->read_bytes}));
    struct stat info;
    EACH (file, out->files)
        if (file->is_mapped && stat(file->name, &info) == 0 && info.st_size <= MOST_BYTES_REREAD)
            arrput(files, ((struct reread){file->name, &file->bytes}));
    EACH (file, files) {
        page_cache_evict(file->path);
        *file->bytes = page_cache_fill(file->path);
    }
    struct sample sample;
    TRY(run_plain(session, true, &sample));
    EACH (file, files) {
        uint64_t unread = page_cache_fill(file->path);
        *file->bytes -= MIN(*file->bytes, unread);
    }
    out->was_cold = sample.values[METRIC_BYTES_READ] > 0;
    return NULL;
}

static struct error *measure_disk(struct session *session, struct explanation *out)
{
    TRY(count_read_bytes(session, out));
    AUTO_ARRAY double *warm_ns = NULL;
    for (size_t i = 0; i < session->request->least_rounds; i++) {
        struct sample sample;
        TRY(run_plain(session, false, &sample));
        arrput(warm_ns, 1e9 * sample.values[METRIC_WALL_TIME]);
    }
    out->warm_ns = summarize(warm_ns).median;
    figures_share_disk_time(out, out->total_ns - out->warm_ns);
    return NULL;
}

struct error *explain(const struct explain_request *request, struct explanation *out)
{
    const struct record_options *options = &request->rules->record_options;
    *out = (struct explanation){request, .catalog = {&options->symbols, options->until}};
    CLEANUP(session) struct session session = {request, &out->catalog};
    CLEANUP(timed_runs) struct timed_runs runs = {0};
    TRY(survey(&session));
    TRY(run_rounds(&session, &runs));
    figures_from_runs(&runs, out);
    out->warm_ns = out->total_ns;
    out->traced_differently = TAKE(session.other_ending);
    if (request->is_cold)
        TRY(measure_disk(&session, out));
    EACH (figures, out->modules) {
        const struct start_module *module = figures->module;
        struct fault_cost cost = fault_cost_of(module);
        figures->fault_ns = cost.ns * (double)module->loads;
        figures->faults = (cost.faults + module->residency.written_pages) * module->loads;
    }
    figures_sort(out);
    dependencies_study(out);
    advise(out);
    return NULL;
}
