// lld takes the order file as it is, and data by a script.
#include "base/bytes.h"
#include "base/text.h"
#include "link/linkers/linker.h"

static void write_symbols(uint8_t **out, const char *const *names, struct section_map *map)
{
    (void)map;
    EACH (name, names)
        write_line(out, "%s", *name);
}

// A map from names to lists of words, each list an array of text.
struct word_lists {
    const char *key;
    uint8_t *value;
};

static void add_word(struct word_lists **lists, const char *key, const char *word)
{
    uint8_t *words = shget(*lists, key);
    if (words)
        write_bytes(&words, "\n      ", strlen("\n      "));
    write_bytes(&words, word, strlen(word));
    shput(*lists, key, words);
}

static const char *words_of(struct word_lists *list)
{
    arrput(list->value, '\0');
    return (const char *)list->value;
}

static void word_lists_cleanup(struct word_lists **lists)
{
    for (size_t i = 0; i < shlenu(*lists); i++)
        arrfree((*lists)[i].value);
    shfree(*lists);
}

enum {
    FEW_ITEMS = 1500
};

// That is much quicker to link by, but lld would move a symbol in any section, even in a linker
// set. So it is only for vtables and the like, which no source can put there.
static bool goes_by_symbol(const struct ordered_data *item)
{
    return item->symbol && text_starts_with(item->symbol, "_ZT");
}

struct script_part {
    const struct data_order *order;
    enum data_kind kind;
    enum data_part part;
    bool has_symbols; // the link takes an order of them too
};

// lld goes through all sections for each line. So a long order has only one for each object, which
// packs the data as well, though in the order of the inputs. A section that moves in many objects
// is named by those in which it does not.
static void write_part(uint8_t **script, struct script_part part)
{
    CLEANUP(word_lists) struct word_lists *exceptions = NULL; // by section
    CLEANUP(word_lists) struct word_lists *sections = NULL;   // by object, or "" for any
    EACH (item, part.part == PART_USED ? part.order->items : NULL) {
        AUTO_FREE char *patterns = item->object ? gnu_ld_file_patterns(item->object) : NULL;
        if (item->kind == part.kind && item->part == PART_UNUSED && patterns)
            add_word(&exceptions, item->section, patterns);
    }
    EACH (item, part.order->items) {
        if (item->kind != part.kind || item->part != part.part ||
            (goes_by_symbol(item) && part.has_symbols) || shgeti(exceptions, item->section) >= 0)
            continue;
        if (arrlen(part.order->items) <= FEW_ITEMS || text_equal(item->section, DATA_MARK_SECTION))
            gnu_ld_write_input(script, item->section, item->object);
        else
            add_word(&sections, item->object ?: "", item->section);
    }
    for (struct word_lists *at = sections; at && at < sections + shlen(sections); at++)
        gnu_ld_write_input(script, words_of(at), *at->key ? at->key : NULL);
    for (struct word_lists *at = exceptions; at && at < exceptions + shlen(exceptions); at++)
        write_line(script, "    *(EXCLUDE_FILE(%s) %s)", words_of(at), at->key);
}

// What goes by its symbols follows the script's part of each section, so the script has the likely
// data first. The constants get sections of their own, as strings are merged within each. The
// start-up code's .data holds __data_start, by which garbage collectors find the variables.
static void write_script(uint8_t **script, const struct data_order *order, bool has_symbols)
{
    write_line(script, "OVERWRITE_SECTIONS {");
    write_line(script, "  .rodata : { }"); // INSERT fails without it, if there are no constants
    for (enum data_kind kind = DATA_RELOCATED; kind < DATA_KIND_COUNT; kind++) {
        write_line(script, "  %s : {", data_kind_sections[kind]);
        if (kind == DATA_INITIALIZED)
            write_line(script, "    *crt1.o(.data)");
        write_part(script, (struct script_part){order, kind, PART_LIKELY, has_symbols});
        write_part(script, (struct script_part){order, kind, PART_USED, has_symbols});
        write_line(script,
                   "    *(.none)\n  }"); // all else joins the last line, and is sorted there
    }
    write_line(script, "}\nSECTIONS {\n  .rodata.likely : {");
    write_part(script, (struct script_part){order, DATA_CONSTANT, PART_LIKELY, has_symbols});
    write_line(script, "  }\n  .rodata.ordered : {");
    write_part(script, (struct script_part){order, DATA_CONSTANT, PART_USED, has_symbols});
    write_line(script, "  }\n}\nINSERT BEFORE .rodata;");
}

static void write_data(uint8_t **out, uint8_t **script, const struct data_order *order)
{
    EACH (item, order->items)
        if (goes_by_symbol(item))
            write_line(out, "%s", item->symbol);
    write_script(script, order, true);
}

static void write_data_by_script(uint8_t **out, uint8_t **script, const struct data_order *order)
{
    (void)script;
    write_script(out, order, false);
}

// lld makes an output section of each .ltext.NAME, and its order holds only within one. A script
// gathers them, though it is slower to link by.
static const struct linker lld_by_script = {
    .name = "lld (by script)",
    .extension = ".ld",
    .option = "--script=",
    .write = gnu_ld_write_script,
    .write_data = write_data_by_script,
};

static const struct conflict conflicts[] = {
    {"keep-text-section-prefix", "-znokeep-text-section-prefix"},
    {0},
};

const struct linker linker_lld = {
    .name = "lld",
    .banner = "LLD ",
    .extension = ".txt",
    .option = "--symbol-ordering-file=",
    // A warning for each stale name would break a link that has --fatal-warnings.
    .companion = "--no-warn-symbol-ordering",
    .gatherer = &lld_by_script,
    .conflicts = conflicts,
    .write = write_symbols,
    .write_data = write_data,
};
