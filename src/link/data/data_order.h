// data_order.h: <Module>.linkorder.data, the sections of data that a run uses, in order of first
// use.
//
// A line is `SECTION SYMBOL OBJECT`. SYMBOL is the one that fills the section, and OBJECT, as in
// `foo.o` or `libbar.a:foo.o`, is there if the section's name alone does not tell which it is.
// Either may be `-`. A hash that a later build would change is written as `*`, and a counter as
// `?`.
//
// A line of one word starts another part:
//
//   tied    strings that are merged with used ones; only a linker that goes on merging them may
//   move them likely  the data of the predicted functions unused  for a section that moves in many
//   objects, the objects in which it does not
#pragma once

#include "base/error.h"
#include "base/memory.h"
#include "symbols/elf/data_uses.h"

// Comes first among the constants, if it is linked in, so that the program can find them.
#define DATA_MARK_SECTION ".rodata.huddle_read_ahead"

enum data_part {
    PART_USED,
    PART_TIED,
    PART_LIKELY,
    PART_UNUSED,
};

struct ordered_data {
    const char *section;
    const char *symbol, *object; // or NULL
    enum data_kind kind;
    enum data_part part;
};

// A zeroed struct is empty.
struct data_order {
    struct ordered_data *items; // array
    uint64_t constant_bytes;    // that the recorded runs use; the file does not have it
    struct arena arena;
};

// Copies the texts, in a form that is safe in a linker's script. What is not data is left out.
void data_order_add(struct data_order *order, struct ordered_data item);
void data_order_cleanup(struct data_order *order);

MUST_USE struct error *data_order_read(const char *path, struct data_order *out);
MUST_USE struct error *data_order_write(const struct data_order *order, const char *path);
uint8_t *data_order_text(const struct data_order *order); // an array: that file

// Whether most of its symbols stand together in a linked module, as far as that has symbols.
bool data_order_has_taken(const struct data_order *order, const struct elf_file *file);

// Whether it is a name that compilers use without -fdata-sections.
bool data_section_is_plain(const char *name);

static inline bool data_is_variable(enum data_kind kind)
{
    return kind == DATA_INITIALIZED || kind == DATA_ZEROED;
}
