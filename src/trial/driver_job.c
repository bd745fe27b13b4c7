// Both ends are the same executable, so the encoding is private and has no version.
#include "trial/driver_job.h"

#include "base/array.h"
#include "base/bytes.h"
#include "base/files/file.h"
#include "base/files/path.h"

#include <fcntl.h>

enum {
    JOB_FILE_LIMIT = 256 << 20
};

static void write_optional(uint8_t **out, const char *text)
{
    write_string(out, text ? text : "");
}

static char *read_optional(struct reader *in)
{
    const char *text = read_string(in);
    return *text ? must_strdup(text) : NULL;
}

struct error *driver_job_write(const char *folder, const struct driver_job *job)
{
    AUTO_ARRAY uint8_t *out = NULL;
    write_optional(&out, job->c);
    write_optional(&out, job->cxx);
    write_optional(&out, job->sign_of_profile);
    write_optional(&out, job->sign_of_no_profile);
    write_strings(&out, job->flags);
    write_strings(&out, job->paddings);
    EACH (link, job->links) {
        write_string(&out, link->output);
        write_strings(&out, link->copies);
    }
    AUTO_FREE char *path = path_join(folder, "driver-job");
    return file_write(path, out, arrlenu(out));
}

struct error *driver_job_read(const char *folder, struct driver_job *out)
{
    AUTO_FREE char *path = path_join(folder, "driver-job");
    AUTO_ARRAY uint8_t *bytes = NULL;
    TRY(file_read(path, JOB_FILE_LIMIT, &bytes));
    struct reader in = reader_over(bytes, arrlenu(bytes));
    out->c = read_optional(&in);
    out->cxx = read_optional(&in);
    out->sign_of_profile = read_optional(&in);
    out->sign_of_no_profile = read_optional(&in);
    out->flags = read_strings(&in);
    out->paddings = read_strings(&in);
    while (reader_left(&in)) {
        struct kept_link link = {.output = must_strdup(read_string(&in))};
        link.copies = read_strings(&in);
        arrput(out->links, link);
    }
    return NULL;
}

void driver_job_cleanup(struct driver_job *job)
{
    free(job->c);
    free(job->cxx);
    free(job->sign_of_profile);
    free(job->sign_of_no_profile);
    strings_cleanup(&job->flags);
    strings_cleanup(&job->paddings);
    EACH (link, job->links) {
        free(link->output);
        strings_cleanup(&link->copies);
    }
    arrfree(job->links);
}

struct error *driver_report_add(const char *folder, const struct driver_report *report)
{
    AUTO_ARRAY uint8_t *out = NULL;
    write_string(&out, report->compiler);
    write_string(&out, report->output);
    write_varint(&out, report->compiled);
    write_varint(&out, report->linked);
    write_varint(&out, report->used_profile);
    write_string(&out, report->id.text);

    // One appending write keeps the reports of parallel compilers apart.
    AUTO_FREE char *path = path_join(folder, "driver-reports");
    AUTO_CLOSE int fd = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    return fd_write(fd, out, arrlenu(out)) ? NULL : error_errno("cannot write %s", path);
}

struct driver_report *driver_reports_read(const char *folder)
{
    AUTO_FREE char *path = path_join(folder, "driver-reports");
    AUTO_ARRAY uint8_t *bytes = NULL;
    if (!succeeded(file_read(path, JOB_FILE_LIMIT, &bytes)))
        return NULL;
    struct driver_report *reports = NULL;
    for (struct reader in = reader_over(bytes, arrlenu(bytes)); reader_left(&in);) {
        struct driver_report report = {.compiler = must_strdup(read_string(&in))};
        report.output = must_strdup(read_string(&in));
        report.compiled = read_varint(&in);
        report.linked = read_varint(&in);
        report.used_profile = read_varint(&in);
        report.id = build_id_of_text(read_string(&in));
        arrput(reports, report);
    }
    return reports;
}

void driver_reports_cleanup(struct driver_report **reports)
{
    EACH (report, *reports) {
        free(report->compiler);
        free(report->output);
    }
    arrfree(*reports);
}
