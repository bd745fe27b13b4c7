#include "optimize/stand_ins.h"

#include "base/bytes.h"
#include "base/files/file.h"
#include "base/files/path.h"
#include "base/terminal.h"
#include "base/text.h"
#include "link/kept_link.h"
#include "link/manifest.h"
#include "link/order_file.h"
#include "link/techniques/technique.h"

#include <utime.h>

enum {
    TEXT_LIMIT = 512 << 20
};

// What orders nothing. To GNU ld, a script with no INSERT would replace its own.
static const struct {
    const char *suffix, *text;
} blank_forms[] = {
    {ORDER_FILE_STEM ".ld", "SECTIONS { .text.ordered : { } } INSERT BEFORE .text;\n"},
    {ORDER_FILE_STEM ".gold", ""},
    {LLD_FORM_SUFFIX, ""},
    {ORDER_FILE_STEM ".data.ld", ""},
};

// Returns whether the text has any conflict.
static bool take_first_side(const char *text, uint8_t **out)
{
    bool has_conflict = false, is_other_side = false;
    for (const char *line = text, *next; *line; line = next) {
        next = strchrnul(line, '\n');
        next += *next == '\n';
        if (text_starts_with(line, "<<<<<<<"))
            has_conflict = true;
        else if (text_starts_with(line, "|||||||") || text_starts_with(line, "======="))
            is_other_side = true;
        else if (text_starts_with(line, ">>>>>>>"))
            is_other_side = false;
        else if (!is_other_side)
            write_bytes(out, line, (size_t)(next - line));
    }
    return has_conflict;
}

// `blank` is what is sure to link, as one side of a script may not; or NULL.
static struct error *settle(struct stand_ins *stand_ins, const char *path, const char *blank,
                            struct batched_file **settled)
{
    AUTO_ARRAY uint8_t *text = NULL;
    AUTO_ARRAY uint8_t *side = NULL;
    if (!path_is_file(path) || !succeeded(text_file_read(path, TEXT_LIMIT, &text)) ||
        !take_first_side((char *)text, &side))
        return NULL;
    say("%s has conflicts: starting from their first side", path);
    TRY(file_batch_copy(&stand_ins->conflicted, path, path));
    file_batch_put(settled, path, side, arrlenu(side));
    return blank ? file_write(path, blank, strlen(blank)) : file_write(path, side, arrlenu(side));
}

// Only a link shows which are wanted. They look old, so as not to be the cause of one.
static struct error *fill_gap(struct stand_ins *stand_ins, const char *path, const char *blank)
{
    if (path_exists(path))
        return NULL;
    TRY(file_write(path, blank, strlen(blank)));
    arrput(stand_ins->missing, must_strdup(path));
    (void)utime(path, &(struct utimbuf){1, 1});
    return NULL;
}

static struct error *put_for_module(struct stand_ins *stand_ins, const char *order_path,
                                    struct batched_file **settled)
{
    static const char *const lists[] = {ORDER_FILE_SUFFIX, NAMESAKES_SUFFIX, TECHNIQUES_SUFFIX};
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        AUTO_FREE char *path = order_file_sibling(order_path, lists[i]);
        TRY(settle(stand_ins, path, NULL, settled));
    }
    for (size_t i = 0; i < COUNT_OF(blank_forms); i++) {
        AUTO_FREE char *path = order_file_sibling(order_path, blank_forms[i].suffix);
        TRY(settle(stand_ins, path, blank_forms[i].text, settled));
        TRY(fill_gap(stand_ins, path, blank_forms[i].text));
    }
    technique_set kept;
    TRY(techniques_read(order_path, &kept));
    EACH_TECHNIQUE_IN (id, ALL_TECHNIQUES) {
        AUTO_FREE char *path = technique_file(id, order_path);
        if (path)
            TRY(settle(stand_ins, path, NULL, settled));
        if (!link_techniques[id]->source || !(kept & TECHNIQUE_BIT(id)))
            continue;
        AUTO_FREE char *blank = text_format("__attribute__((used)) static void %s(void) {}\n",
                                            link_techniques[id]->constructor);
        TRY(fill_gap(stand_ins, path, blank));
    }
    return NULL;
}

struct error *stand_ins_put(struct stand_ins *stand_ins, const char *folder, char *const *names,
                            struct batched_file **settled)
{
    AUTO_FREE char *manifest = path_join(folder, MANIFEST_NAME);
    TRY(settle(stand_ins, manifest, NULL, settled));
    AUTO_FREE char *launcher = kept_link_launcher_path(manifest);
    TRY(settle(stand_ins, launcher, NULL, settled));
    EACH (name, names) {
        AUTO_FREE char *file = text_format("%s" ORDER_FILE_SUFFIX, *name);
        AUTO_FREE char *order_path = path_join(folder, file);
        TRY(put_for_module(stand_ins, order_path, settled));
    }
    return NULL;
}

void stand_ins_remove_missing(struct stand_ins *stand_ins)
{
    EACH (path, stand_ins->missing)
        unlink(*path);
    strings_cleanup(&stand_ins->missing);
}

struct error *stand_ins_commit(struct stand_ins *stand_ins, struct batched_file *batch)
{
    TRY(file_batch_commit(batch));
    EACH (file, stand_ins->conflicted)
        file_batch_find(batch, file->path)->is_changed = true;
    file_batch_cleanup(&stand_ins->conflicted);
    return NULL;
}

void stand_ins_cleanup(struct stand_ins *stand_ins)
{
    stand_ins_remove_missing(stand_ins);
    warn_of(file_batch_commit(stand_ins->conflicted));
    file_batch_cleanup(&stand_ins->conflicted);
}
