#include "export/exporter.h"

#include "base/text.h"

#include <ctype.h>

#define EXPORTER_ADDRESS(name) &exporter_##name,
const struct exporter *const exporters[] = {EACH_EXPORTER(EXPORTER_ADDRESS)};
#define EXPORTER_NAME(name) #name,
const char *const exporter_names[] = {EACH_EXPORTER(EXPORTER_NAME) NULL};

struct error *exporter_find(const char *name, const struct exporter **out)
{
    AUTO_FREE char *wanted = must_strdup(name ? name : "");
    for (char *at = wanted; *at; at++)
        *at = (char)(*at == '_' ? '-' : tolower((unsigned char)*at));
    AUTO_FREE char *known = NULL;
    for (size_t i = 0; i < COUNT_OF(exporters); i++) {
        *out = exporters[i];
        if (text_equal(wanted, exporters[i]->name) || text_is_in(wanted, exporters[i]->synonyms))
            return NULL;
        const char *separator = i == 0 ? "" : i + 1 < COUNT_OF(exporters) ? ", " : " or ";
        text_append(&known, "%s%s", separator, exporters[i]->name);
    }
    return name ? error_usage("--to takes %s, not '%s'", known, name)
                : error_usage("name a format with --to: %s", known);
}

bool export_has(const struct export_job *job, enum measure measure)
{
    EACH (held, job->measures)
        if (*held == measure)
            return true;
    return false;
}

char *export_plain_text(const char *text)
{
    char *plain = text_valid_utf8(text);
    for (char *at = plain; *at; at++)
        if (iscntrl((unsigned char)*at))
            *at = ' ';
    return plain;
}
