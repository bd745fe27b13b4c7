// Both ends are the same executable, so the encoding is private and has no version.
#include "link/job.h"

#include "base/array.h"
#include "base/bytes.h"
#include "base/files/file.h"
#include "base/files/path.h"
#include "link/linkers/linker.h"

#include <fcntl.h>

enum {
    JOB_FILE_LIMIT = 256 << 20
};

struct error *job_write(const char *folder, const struct link_target *targets)
{
    AUTO_ARRAY uint8_t *out = NULL;
    EACH (target, targets) {
        write_string(&out, target->name);
        write_string(&out, target->order_path);
        write_string(&out, target->path);
        write_strings(&out, target->files);
        write_string(&out, target->id.text);
        write_strings(&out, target->extra_arguments);
    }
    AUTO_FREE char *path = path_join(folder, "targets");
    return file_write(path, out, arrlenu(out));
}

struct error *job_read(const char *folder, struct link_target **out)
{
    AUTO_FREE char *path = path_join(folder, "targets");
    AUTO_ARRAY uint8_t *bytes = NULL;
    TRY(file_read(path, JOB_FILE_LIMIT, &bytes));
    for (struct reader in = reader_over(bytes, arrlenu(bytes)); reader_left(&in);) {
        struct link_target target = {.name = must_strdup(read_string(&in))};
        target.order_path = must_strdup(read_string(&in));
        target.path = must_strdup(read_string(&in));
        target.files = read_strings(&in);
        target.id = build_id_of_text(read_string(&in));
        target.extra_arguments = read_strings(&in);
        arrput(*out, target);
    }
    return NULL;
}

void link_target_cleanup(struct link_target *target)
{
    free(target->name);
    free(target->order_path);
    free(target->path);
    strings_cleanup(&target->files);
    strings_cleanup(&target->extra_arguments);
}

void link_targets_cleanup(struct link_target **targets)
{
    EACH (target, *targets)
        link_target_cleanup(target);
    arrfree(*targets);
}

struct error *job_add_report(const char *folder, const struct link_report *report)
{
    AUTO_ARRAY uint8_t *out = NULL;
    write_varint(&out, report->target);
    const char *texts[] = {
        report->output,  report->folder, report->linker,    report->linker_order_path,
        report->failure, report->hint,   report->own_order, report->spelling};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        write_string(&out, texts[i] ? texts[i] : "");
    write_varint(&out, report->is_certain);
    write_varint(&out, report->has_symbols);
    write_varint(&out, report->has_own_script);
    write_bytes(&out, &report->totals, sizeof report->totals);
    for (size_t i = 0; i < CAUSE_COUNT; i++) {
        write_varint(&out, report->blame.causes[i].functions);
        write_strings(&out, report->blame.causes[i].names);
    }
    write_strings(&out, report->unsectioned_objects);
    write_strings(&out, report->unsectioned_files);
    write_strings(&out, report->inputs);
    write_varint(&out, report->needs_compile_flag);
    write_strings(&out, report->link_flags);
    write_strings(&out, report->conflicts);

    // One appending write keeps the reports of parallel links apart.
    AUTO_FREE char *path = path_join(folder, "reports");
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    return fd_write(fd, out, arrlenu(out)) ? NULL : error_errno("cannot write %s", path);
}

static struct link_report read_report(struct reader *in)
{
    struct link_report report = {.target = read_varint(in)};
    char **texts[] = {&report.output,  &report.folder, &report.linker,    &report.linker_order_path,
                      &report.failure, &report.hint,   &report.own_order, &report.spelling};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        *texts[i] = must_strdup(read_string(in));
    report.is_certain = read_varint(in);
    report.has_symbols = read_varint(in);
    report.has_own_script = read_varint(in);
    const uint8_t *totals = read_bytes(in, sizeof report.totals);
    if (totals)
        memcpy(&report.totals, totals, sizeof report.totals);
    for (size_t i = 0; i < CAUSE_COUNT; i++) {
        report.blame.causes[i].functions = read_varint(in);
        report.blame.causes[i].names = read_strings(in);
    }
    AUTO_STRINGS char **objects = read_strings(in);
    EACH (object, objects) // from the user's folder, which need not be the linker's
        arrput(report.unsectioned_objects, must_strdup(path_short(*object)));
    report.unsectioned_files = read_strings(in);
    report.inputs = read_strings(in);
    report.needs_compile_flag = read_varint(in);
    report.link_flags = read_strings(in);
    report.conflicts = read_strings(in);
    return report;
}

struct link_report *job_take_reports(const char *folder)
{
    AUTO_FREE char *path = path_join(folder, "reports");
    AUTO_ARRAY uint8_t *bytes = NULL;
    if (!succeeded(file_read(path, JOB_FILE_LIMIT, &bytes)))
        return NULL;
    unlink(path);
    struct link_report *reports = NULL;
    for (struct reader in = reader_over(bytes, arrlenu(bytes)); reader_left(&in);)
        arrput(reports, read_report(&in));
    return reports;
}

char **link_report_flags(const struct link_report *report, const char *linker_order_path)
{
    char **flags = linker_driver_flags(linker_named(report->linker), linker_order_path);
    EACH (flag, report->link_flags)
        arrput(flags, must_strdup(*flag));
    return flags;
}

void link_report_cleanup(struct link_report *report)
{
    free(report->output);
    free(report->spelling);
    free(report->folder);
    free(report->linker);
    free(report->linker_order_path);
    free(report->failure);
    free(report->hint);
    strings_cleanup(&report->unsectioned_objects);
    strings_cleanup(&report->unsectioned_files);
    strings_cleanup(&report->inputs);
    strings_cleanup(&report->link_flags);
    strings_cleanup(&report->conflicts);
    free(report->own_order);
    blame_cleanup(&report->blame);
}

void link_reports_cleanup(struct link_report **reports)
{
    EACH (report, *reports)
        link_report_cleanup(report);
    arrfree(*reports);
}
