#include "plan/renewal.h"

#include "base/files/path.h"
#include "base/text.h"
#include "link/data/first_use.h"
#include "link/kept_link.h"
#include "link/linkers/earlier_form.h"
#include "plan/names.h"
#include "plan/spelling.h"

enum {
    FORM_LIMIT = 512 << 20
};

struct renewal {
    const struct planned_module *planned;
    char *order_path;
    technique_set kept;
    const char **names; // array: all that the linker is to order
    struct data_order data;
    struct batched_file **batch;
};

static void renewal_cleanup(struct renewal *renewal)
{
    free(renewal->order_path);
    arrfree(renewal->names);
    data_order_cleanup(&renewal->data);
}

// lld's script for large code has the name of GNU ld's, and another way with data.
static const struct linker *reader_of(const struct linker *linker, const struct lines *form)
{
    EACH (line, linker == &linker_gnu_ld ? form->items : NULL)
        if (text_starts_with(line->text, "OVERWRITE_SECTIONS"))
            return linker_lld.gatherer;
    return linker;
}

static void renew_form(struct renewal *renewal, const struct linker *linker, const char *suffix)
{
    AUTO_FREE char *path = order_file_sibling(renewal->order_path, suffix);
    if (!path_is_file(path))
        return;
    CLEANUP(lines) struct lines form = {0};
    error_free(lines_read(path, FORM_LIMIT, &form)); // a damaged one only has less to tell
    linker = reader_of(linker, &form);
    const char *const *names = renewal->kept & ONLY_FUNCTIONS ? renewal->names : NULL;
    CLEANUP(section_map) struct section_map map = {0};
    if (names && linker != &linker_lld)
        map = section_map_from_form(&form, renewal->planned->earlier.names, names,
                                    renewal->planned->binary);
    AUTO_ARRAY uint8_t *text = NULL;
    AUTO_ARRAY uint8_t *script = NULL;
    linker->write(&text, names, &map);
    if (renewal->data.items)
        linker->write_data(&text, &script, &renewal->data);
    file_batch_put(renewal->batch, path, text, arrlenu(text));
    AUTO_FREE char *script_path = link_data_script_path(renewal->order_path);
    if (script && path_is_file(script_path))
        file_batch_put(renewal->batch, script_path, script, arrlenu(script));
}

// Only the objects tell all that a function uses, but the module shows what it names.
static void add_data_of_newcomers(struct renewal *renewal, const char *path)
{
    const struct planned_module *planned = renewal->planned;
    CLEANUP(elf_file) struct elf_file file = {0};
    if (!renewal->data.items || !planned->newcomers || !planned->binary ||
        !succeeded(elf_file_open(planned->path, &file)))
        return;
    AUTO_ARRAY const char **names = NULL;
    EACH (function, planned->newcomers)
        arrput(names, planned->workload.functions[*function].names[0]);
    order_add_first_uses(&renewal->data, names, planned->binary, &file);
    AUTO_ARRAY uint8_t *text = data_order_text(&renewal->data);
    file_batch_put(renewal->batch, path, text, arrlenu(text));
}

// Returns whether it has.
static bool renew_source(struct renewal *renewal, enum technique_id id, const char *path)
{
    const struct planned_module *planned = renewal->planned;
    bool knows_size =
        !planned->workload.counts.lacks_sizes && !(renewal->kept & TECHNIQUE_BIT(TECHNIQUE_BLOCKS));
    if (!link_techniques[id]->source || !knows_size)
        return false;
    AUTO_FREE char *text = link_techniques[id]->source(&(struct technique_link){
        .training = &(struct link_training){.code_bytes = planned->order.bytes},
        .constant_bytes = read_ahead_constant_bytes(path)});
    file_batch_put(renewal->batch, path, text, strlen(text));
    return true;
}

struct error *plan_renew(const struct planned_module *planned, const char *folder,
                         const char *data_path, struct batched_file **batch, char ***stale_paths)
{
    CLEANUP(renewal)
    struct renewal renewal = {planned, plan_file_path(folder, planned->name, &linker_lld),
                              .batch = batch};
    TRY(techniques_read(renewal.order_path, &renewal.kept));
    renewal.names = techniques_first_functions(renewal.kept);
    EACH (name, planned_spellings(planned))
        arrput(renewal.names, *name);
    AUTO_FREE char *kept_data = technique_file(TECHNIQUE_DATA, renewal.order_path);
    if (renewal.kept & TECHNIQUE_BIT(TECHNIQUE_DATA))
        error_free(data_order_read(data_path ?: kept_data, &renewal.data));
    if (!data_path)
        add_data_of_newcomers(&renewal, kept_data);

    renew_form(&renewal, &linker_lld, LLD_FORM_SUFFIX);
    renew_form(&renewal, &linker_gold, ORDER_FILE_STEM ".gold");
    renew_form(&renewal, &linker_gnu_ld, ORDER_FILE_STEM ".ld");
    EACH_TECHNIQUE_IN (id, ALL_TECHNIQUES) {
        AUTO_FREE char *path = technique_file(id, renewal.order_path);
        bool is_renewed = path && path_is_file(path) && renew_source(&renewal, id, path);
        if (path && !is_renewed && renewal.kept & TECHNIQUE_BIT(id) && stale_paths)
            arrput(*stale_paths, TAKE(path));
    }
    return NULL;
}
