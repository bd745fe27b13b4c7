#include "capture/capture.h"

#include "base/array.h"
#include "base/file.h"
#include "base/terminal.h"
#include "base/text.h"
#include "capture/container.h"

enum {
    CHUNK_INFO = CHUNK_TYPE('I', 'N', 'F', 'O'),
    CHUNK_MODULE = CHUNK_TYPE('M', 'O', 'D', 'L'),
    CHUNK_FUNCTIONS = CHUNK_TYPE('F', 'U', 'N', 'C'),
    CHUNK_FIRST_CALLS = CHUNK_TYPE('F', 'R', 'S', 'T'),
};

enum {
    BATCH_BYTES = 256 * 1024, // a cut file loses about this much of its names
    FUNCTION_ORDERABLE = 1,
};

static void write_info(uint8_t **file, const struct profile *profile)
{
    AUTO_ARRAY uint8_t *chunk = NULL;
    write_string(&chunk, profile->mode ? profile->mode : "");
    write_string(&chunk, profile->command ? profile->command : "");
    write_varint(&chunk, profile->start_time);
    write_varint(&chunk, profile->duration_ns);
    container_add(file, CHUNK_INFO, chunk);
}

static void read_info(struct profile *profile, struct reader *chunk)
{
    profile->mode = arena_strdup(&profile->arena, read_string(chunk));
    profile->command = arena_strdup(&profile->arena, read_string(chunk));
    profile->start_time = read_varint(chunk);
    profile->duration_ns = read_varint(chunk);
}

static void write_module(uint8_t **file, const struct profile_module *module)
{
    AUTO_ARRAY uint8_t *chunk = NULL;
    write_string(&chunk, module->path);
    write_string(&chunk, module->id.text);
    write_varint(&chunk, module->code_size);
    write_varint(&chunk, module->function_count);
    container_add(file, CHUNK_MODULE, chunk);
}

static void read_module(struct profile *profile, struct reader *chunk)
{
    struct profile_module module = {.path = read_string(chunk)};
    module.id = build_id_of_text(read_string(chunk));
    module.code_size = read_varint(chunk);
    module.function_count = read_varint(chunk);
    if (!chunk->failed)
        profile_add_module(profile, &module);
}

static void write_function(uint8_t **chunk, const struct profile_function *function)
{
    const struct function *symbol = &function->symbol;
    write_varint(chunk, function->module);
    write_varint(chunk, symbol->start);
    write_varint(chunk, symbol->size);
    write_varint(chunk, symbol->is_orderable ? FUNCTION_ORDERABLE : 0);
    write_string(chunk, symbol->source ? symbol->source : "");
    write_varint(chunk, symbol->name_count);
    for (uint32_t i = 0; i < symbol->name_count; i++)
        write_string(chunk, symbol->names[i]);
}

static void read_function(struct profile *profile, struct reader *chunk)
{
    uint64_t module = read_varint(chunk);
    struct function symbol = {.start = read_varint(chunk)};
    symbol.size = read_varint(chunk);
    symbol.is_orderable = read_varint(chunk) & FUNCTION_ORDERABLE;
    const char *source = read_string(chunk);
    symbol.source = *source ? source : NULL;

    AUTO_ARRAY const char **names = NULL;
    for (uint64_t left = read_varint(chunk); left > 0 && !chunk->failed; left--)
        arrput(names, read_string(chunk));
    symbol.names = names;
    symbol.name_count = (uint32_t)arrlen(names);

    chunk->failed |=
        module >= arrlenu(profile->modules) || symbol.size > UINT32_MAX || symbol.start > INT64_MAX;
    if (!chunk->failed)
        profile_add_function(profile, (uint32_t)module, &symbol);
}

static void write_first_call(uint8_t **chunk, const struct first_call *call)
{
    write_varint(chunk, call->function);
    write_varint(chunk, call->thread);
    write_varint(chunk, call->time_ns);
}

static void read_first_call(struct profile *profile, struct reader *chunk)
{
    uint64_t function = read_varint(chunk);
    struct first_call call = {.function = (uint32_t)function};
    call.thread = (uint32_t)read_varint(chunk);
    call.time_ns = read_varint(chunk);
    chunk->failed |= function >= arrlenu(profile->functions);
    if (!chunk->failed)
        arrput(profile->first_calls, call);
}

// Each batch of functions is followed by the calls it completes, so any prefix of the file is
// useful.
static void write_functions_and_calls(uint8_t **file, const struct profile *profile)
{
    size_t function = 0, call = 0;
    while (function < arrlenu(profile->functions) || call < arrlenu(profile->first_calls)) {
        AUTO_ARRAY uint8_t *functions = NULL;
        while (function < arrlenu(profile->functions) && arrlen(functions) < BATCH_BYTES)
            write_function(&functions, &profile->functions[function++]);
        container_add(file, CHUNK_FUNCTIONS, functions);

        AUTO_ARRAY uint8_t *calls = NULL;
        while (call < arrlenu(profile->first_calls) && arrlen(calls) < BATCH_BYTES &&
               profile->first_calls[call].function < function)
            write_first_call(&calls, &profile->first_calls[call++]);
        container_add(file, CHUNK_FIRST_CALLS, calls);
    }
}

struct error *capture_write(const char *path, const struct profile *profile)
{
    AUTO_ARRAY uint8_t *file = NULL;
    container_begin(&file);
    write_info(&file, profile);
    EACH (module, profile->modules)
        write_module(&file, module);
    write_functions_and_calls(&file, profile);
    container_end(&file);
    return file_write(path, file, arrlenu(file));
}

static bool read_chunk(uint32_t type, struct reader *chunk, void *profile)
{
    if (type == CHUNK_INFO)
        read_info(profile, chunk);
    if (type == CHUNK_MODULE)
        read_module(profile, chunk);
    while (type == CHUNK_FUNCTIONS && reader_left(chunk) && !chunk->failed)
        read_function(profile, chunk);
    while (type == CHUNK_FIRST_CALLS && reader_left(chunk) && !chunk->failed)
        read_first_call(profile, chunk);
    return !chunk->failed;
}

struct error *capture_read(const char *path, struct profile *out)
{
    struct error *flaw = NULL;
    TRY(container_read(path, read_chunk, out, &flaw));
    if (!flaw || !out->first_calls)
        return flaw;
    text_append(&flaw->message, "; using the %s first calls before that",
                text_count(arrlenu(out->first_calls)).text);
    warn_of(flaw);
    return NULL;
}
