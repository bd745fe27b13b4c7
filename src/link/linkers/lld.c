// lld takes the order file as it is. Data goes by its symbols too, and the rest of it by a script.
#include "base/bytes.h"
#include "base/text.h"
#include "link/linkers/linker.h"

static void write_symbols(uint8_t **out, const char *const *names, struct section_map *map)
{
    (void)map;
    EACH (name, names)
        write_line(out, "%s", *name);
}

struct script_part {
    const struct data_order *order;
    enum data_kind kind;
    bool is_likely;
    bool has_symbols; // so that what has a symbol needs no line
};

// lld goes through all sections for each line of a script, so there are as few as can be.
static void write_part(uint8_t **script, struct script_part part)
{
    bool keeps_apart = part.order->has_threads && data_is_variable(part.kind);
    AUTO_ARRAY uint8_t *sections = NULL;
    EACH (item, part.order->items) {
        if (item->kind != part.kind || item->is_likely != part.is_likely ||
            (item->symbol && part.has_symbols && !keeps_apart))
            continue;
        if (keeps_apart)
            write_line(script, "    . = ALIGN(%d);", CACHE_LINE_BYTES);
        if (keeps_apart || item->object || text_equal(item->section, DATA_MARK_SECTION))
            gnu_ld_write_input(script, item->section, item->object);
        else
            write_line(&sections, "      %s", item->section);
    }
    if (sections) {
        write_line(script, "    *(");
        write_bytes(script, sections, arrlenu(sections));
        write_line(script, "    )");
    }
}

// What goes by its symbols follows the script's part of each section, so the script has the likely
// data first. The constants get sections of their own, as strings are merged within each. The
// start-up code's .data holds __data_start, by which garbage collectors find the variables.
static void write_script(uint8_t **script, const struct data_order *order, bool has_symbols)
{
    write_line(script, "OVERWRITE_SECTIONS {");
    write_line(script, "  .rodata : { }");
    for (enum data_kind kind = DATA_RELOCATED; kind < DATA_KIND_COUNT; kind++) {
        write_line(script, "  %s : {", data_kind_sections[kind]);
        if (kind == DATA_INITIALIZED)
            write_line(script, "    *crt1.o(.data)");
        write_part(script, (struct script_part){order, kind, true, has_symbols});
        write_part(script, (struct script_part){order, kind, false, has_symbols});
        write_line(script, "  }");
    }
    write_line(script, "}");
    write_line(script, "SECTIONS {");
    for (int is_likely = 1; is_likely >= 0; is_likely--) {
        write_line(script, "  .rodata.%s : {", is_likely ? "likely" : "ordered");
        write_part(script, (struct script_part){order, DATA_CONSTANT, is_likely, has_symbols});
        write_line(script, "  }");
    }
    write_line(script, "}");
    write_line(script, "INSERT BEFORE .rodata;");
}

static void write_data(uint8_t **out, uint8_t **script, const struct data_order *order)
{
    EACH (item, order->items)
        if (item->symbol)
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
