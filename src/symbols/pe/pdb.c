#include "symbols/pe/pdb.h"

#include "base/array.h"
#include "base/text.h"
#include "symbols/demangle.h"
#include "symbols/pe/coff.h"
#include "symbols/pe/msf.h"
#include "symbols/search/host_path.h"

enum {
    INFO_STREAM = 1,
    INFO_GUID_AT = 12,
    INFO_BYTES = 28,

    DBI_STREAM = 3,
    DBI_AGE_AT = 8,
    DBI_RECORD_STREAM_AT = 20,
    DBI_MODULES_SIZE_AT = 24,
    DBI_CONTRIBUTIONS_SIZE_AT = 28,
    DBI_STREAM_LIST_SIZE_AT = 48,
    DBI_FLAGS_AT = 56,
    DBI_MACHINE_AT = 58,
    DBI_HEADER_BYTES = 64,
    DBI_INCREMENTAL = 1,
    LISTED_SECTIONS_AT = 10,

    MODULE_STREAM_AT = 34,
    MODULE_SYMBOLS_SIZE_AT = 36,
    MODULE_HEADER_BYTES = 64,

    S_PUB32 = 0x110e,
    S_LPROC32 = 0x110f,
    S_GPROC32 = 0x1110,
    S_COMPILE2 = 0x1116,
    S_COMPILE3 = 0x113c,
    S_LPROC32_ID = 0x1146,
    S_GPROC32_ID = 0x1147,
    LANGUAGE_C = 0,
    LANGUAGE_MASM = 3,
};

static const uint32_t contributions_version_2 = 0xeffe0000 + 20140516;

struct pdb {
    struct msf msf;
    uint8_t *dbi, *scratch;        // arrays
    struct coff_section *sections; // array
    struct label_set *labels;
    bool has_procedures, is_damaged;
};

static void pdb_cleanup(struct pdb *pdb)
{
    msf_cleanup(&pdb->msf);
    arrfree(pdb->dbi);
    arrfree(pdb->scratch);
    arrfree(pdb->sections);
}

static struct reader read_stream(struct pdb *pdb, uint64_t stream, uint64_t most)
{
    struct reader bytes = msf_read(&pdb->msf, stream, most, &pdb->scratch);
    pdb->is_damaged |= bytes.failed;
    return bytes;
}

// Returns the kind of the next record, or 0 at the end.
static uint64_t next_record(struct reader *records, struct reader *record)
{
    *record = read_part(records, read_uint(records, 2));
    return read_uint(record, 2);
}

// Reads the offset and the section that a symbol has.
static uint64_t read_address(const struct pdb *pdb, struct reader *record)
{
    uint64_t offset = read_uint(record, 4);
    return coff_code_address(pdb->sections, read_uint(record, 2), offset);
}

static void add_publics(struct pdb *pdb, struct reader records)
{
    struct reader record;
    for (uint64_t kind; (kind = next_record(&records, &record));) {
        read_uint(&record, 4); // flags, which assembly often lacks
        uint64_t start = kind == S_PUB32 ? read_address(pdb, &record) : 0;
        const char *name = start ? read_string(&record) : "";
        if (*name)
            arrput(pdb->labels->items,
                   ((struct label){start, .name = arena_strdup(pdb->labels->arena, name)}));
    }
}

static void add_procedure(struct pdb *pdb, struct reader record, const char *source,
                          bool has_plain_names)
{
    struct label label = {
        .size = uint_at(record, 12, 4), .source = source, .rank = LABEL_FROM_SOURCE};
    read_bytes(&record, 28);
    label.start = read_address(pdb, &record);
    read_uint(&record, 1); // flags
    const char *name = read_string(&record);
    if (!label.start || !*name)
        return;
    AUTO_FREE char *marked = has_plain_names ? NULL : text_format("%s" SOURCE_NAME_ENDING, name);
    label.name = arena_strdup(pdb->labels->arena, marked ? marked : name);
    arrput(pdb->labels->items, label);
    pdb->has_procedures = true;
}

static void add_module(struct pdb *pdb, struct reader records, const char *object)
{
    const char *source = arena_strdup(pdb->labels->arena, windows_path_name(object));
    bool has_plain_names = false;
    read_uint(&records, 4); // a signature
    struct reader record;
    for (uint64_t kind; (kind = next_record(&records, &record));) {
        if (kind == S_COMPILE2 || kind == S_COMPILE3) {
            uint64_t language = read_uint(&record, 1);
            has_plain_names = language == LANGUAGE_C || language == LANGUAGE_MASM;
        } else if (kind == S_LPROC32 || kind == S_LPROC32_ID) {
            add_procedure(pdb, record, source, has_plain_names);
        } else if (kind == S_GPROC32 || kind == S_GPROC32_ID) {
            add_procedure(pdb, record, NULL, has_plain_names);
        }
    }
}

static void add_modules(struct pdb *pdb, struct reader modules)
{
    while (reader_left(&modules) > MODULE_HEADER_BYTES && !pdb->is_damaged) {
        struct reader header = modules;
        read_bytes(&modules, MODULE_HEADER_BYTES);
        const char *object = read_string(&modules);
        read_string(&modules); // its archive
        read_bytes(&modules, (size_t)(header.at - modules.at) & 3);
        add_module(pdb,
                   read_stream(pdb, uint_at(header, MODULE_STREAM_AT, 2),
                               uint_at(header, MODULE_SYMBOLS_SIZE_AT, 4)),
                   object);
    }
}

// Each is one section of an object. In a stripped PDB, nothing else tells where a function ends.
static void add_contributions(struct pdb *pdb, struct reader list)
{
    size_t size = read_uint(&list, 4) == contributions_version_2 ? 32 : 28;
    for (; reader_left(&list) >= size; read_bytes(&list, size)) {
        uint64_t start = coff_code_address(pdb->sections, uint_at(list, 0, 2), uint_at(list, 4, 4));
        uint64_t length = uint_at(list, 8, 4);
        if (!start || !length)
            continue;
        arrput(pdb->labels->limits, start + length);
        if (!pdb->has_procedures)
            arrput(pdb->labels->items, (struct label){start});
    }
}

// The numbers of further streams follow all the other parts of the DBI stream.
static struct reader stream_list(struct reader dbi)
{
    static const uint8_t sizes_at[] = {24, 28, 32, 36, 40, 52};
    uint64_t offset = DBI_HEADER_BYTES;
    for (size_t i = 0; i < COUNT_OF(sizes_at); i++)
        offset += uint_at(dbi, sizes_at[i], 4);
    return part_of(dbi, offset, uint_at(dbi, DBI_STREAM_LIST_SIZE_AT, 4));
}

struct error *pdb_add_labels(const struct image *image, struct label_set *labels,
                             struct pdb_facts *out)
{
    CLEANUP(pdb) struct pdb pdb = {.labels = labels};
    if (!msf_open(image->bytes, &pdb.msf))
        return image_damaged(image);
    struct reader dbi = msf_read(&pdb.msf, DBI_STREAM, UINT64_MAX, &pdb.dbi);
    struct reader streams = stream_list(dbi);
    if (reader_left(&streams) > LISTED_SECTIONS_AT)
        pdb.sections =
            coff_sections(read_stream(&pdb, uint_at(streams, LISTED_SECTIONS_AT, 2), UINT64_MAX));
    if (dbi.failed || pdb.is_damaged)
        return image_damaged(image);
    if (!pdb.sections)
        return error_hint(error_new("%s describes no linked program", image->path),
                          "name the PDB that the linker wrote, not the compiler's");
    if (!labels->sections)
        coff_add_sections(pdb.sections, labels);
    *out = (struct pdb_facts){uint_at(dbi, DBI_MACHINE_AT, 2) == COFF_X86,
                              uint_at(dbi, DBI_FLAGS_AT, 2) & DBI_INCREMENTAL};

    uint64_t modules_size = uint_at(dbi, DBI_MODULES_SIZE_AT, 4);
    add_publics(&pdb, read_stream(&pdb, uint_at(dbi, DBI_RECORD_STREAM_AT, 2), UINT64_MAX));
    add_modules(&pdb, part_of(dbi, DBI_HEADER_BYTES, modules_size));
    add_contributions(&pdb, part_of(dbi, DBI_HEADER_BYTES + modules_size,
                                    uint_at(dbi, DBI_CONTRIBUTIONS_SIZE_AT, 4)));
    return pdb.is_damaged ? image_damaged(image) : NULL;
}

static bool is_pdb(struct reader bytes)
{
    return bytes_start_with(bytes, MSF_MAGIC);
}

// The binary has the age of the DBI stream. Tools that edit a PDB later raise only the other one.
static struct build_id build_id(const struct image *image, const char *slice)
{
    (void)slice;
    CLEANUP(pdb) struct pdb pdb = {0};
    if (!msf_open(image->bytes, &pdb.msf))
        return (struct build_id){0};
    uint64_t age = uint_at(read_stream(&pdb, DBI_STREAM, DBI_HEADER_BYTES), DBI_AGE_AT, 4);
    struct reader guid = part_of(read_stream(&pdb, INFO_STREAM, INFO_BYTES), INFO_GUID_AT, 16);
    return guid.failed ? (struct build_id){0} : build_id_of_pdb(guid.at, (uint32_t)age);
}

static struct error *load(const struct image *image, const struct load_request *request,
                          struct binary *binary)
{
    CLEANUP(label_set) struct label_set labels = {&binary->arena};
    struct pdb_facts facts = {0};
    TRY(pdb_add_labels(image, &labels, &facts));
    if (facts.is_incremental)
        return coff_incremental_error(image->path, "it says so");
    binary->id = build_id(image, request->slice);
    coff_labels_to_functions(&labels, facts.is_x86, binary);
    return NULL;
}

const struct image_format image_pdb = {is_pdb, build_id, load};
