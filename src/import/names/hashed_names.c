#include "import/names/hashed_names.h"

#include "base/files/path.h"
#include "base/terminal.h"
#include "base/text.h"
#include "import/formats/fields.h"
#include "import/names/binding.h"

#include <md5.h>
#include <string.h>

const char hint_for_unoptimised_build[] =
    "at -O0 the compiler instruments nothing and writes no mapping: build with -O1 or more and "
    "-forder-file-instrumentation -mllvm -orderfile-write-mapping=FILE";

struct hashed_names {
    struct {
        uint64_t key;
        const char *value;
    } * by_hash;
    const char **mapped;
    struct arena arena;
};

static uint64_t hash_of(const char *name, size_t length)
{
    MD5_CTX context;
    uint8_t digest[MD5_DIGEST_LENGTH];
    MD5Init(&context);
    MD5Update(&context, (const uint8_t *)name, length);
    MD5Final(digest, &context);
    struct reader bytes = reader_over(digest, sizeof digest);
    return read_uint(&bytes, sizeof(uint64_t));
}

// The hex has no leading zeros, so it has to be compared as a number.
static bool read_mapping_line(struct hashed_names *names, struct line line)
{
    char *name = line.text;
    uint64_t hash;
    if (!text_equal(take_word(&name), "MD5") || !parse_number(take_word(&name), 16, &hash) ||
        !*name || (line.is_unfinished && hash_of(name, strlen(name)) != hash))
        return false;
    if (hmgeti(names->by_hash, hash) < 0) {
        arrput(names->mapped, arena_strdup(&names->arena, name + (*name == '\1')));
        hmput(names->by_hash, hash, arrlast(names->mapped));
    }
    return true;
}

static struct error *read_mapping(struct hashed_names *names, const char *path)
{
    CLEANUP(stream) struct stream stream = {0};
    struct error *err = stream_open(path, &stream);
    if (err && !path_exists(path))
        return error_hint(err, "check the path; %s", hint_for_unoptimised_build);
    TRY(err);
    struct line_cursor cursor = {&stream};
    size_t right = 0, wrong = 0, first_wrong = 0;
    while (line_next(&cursor) && (right || wrong < 100)) {
        if (read_mapping_line(names, cursor.line))
            right++;
        else if (*cursor.line.text != '#' && !wrong++)
            first_wrong = cursor.line.number;
    }
    TRY(line_cursor_fault(&cursor));
    if (!right && !wrong)
        return error_hint(error_new("the mapping %s is empty", path), "%s",
                          hint_for_unoptimised_build);
    if (!right)
        return error_hint(
            error_new("%s is not a mapping: it has no line like `MD5 HASH NAME`", path),
            "name the file that -mllvm -orderfile-write-mapping wrote");
    if (wrong)
        warn("%s: %s line%s cut short or damaged, the first being line %zu", path,
             text_count(wrong).text, wrong == 1 ? " is" : "s are", first_wrong);
    return NULL;
}

// The compiler hashed the name before ThinLTO gave it a suffix, or Mach-O an underscore.
static void hash_symbols(struct hashed_names *names, const struct binary *binary)
{
    EACH (function, binary->functions) {
        for (uint32_t i = 0; i < function->name_count; i++) {
            const char *name = function->names[i], *suffix = strstr(name, ".llvm.");
            name += binary->platform == PLATFORM_APPLE && *name == '_';
            uint64_t hashes[] = {hash_of(name, strlen(name)),
                                 suffix ? hash_of(name, (size_t)(suffix - name)) : 0};
            for (size_t n = 0; n < COUNT_OF(hashes); n++)
                if (hashes[n] && hmgeti(names->by_hash, hashes[n]) < 0)
                    hmput(names->by_hash, hashes[n], name);
        }
    }
}

struct error *hashed_names_load(struct import_session *session)
{
    if (session->hashed_names)
        return NULL;
    struct hashed_names *names = session->hashed_names = must_calloc(1, sizeof *names);
    EACH (path, session->mappings)
        TRY(read_mapping(names, *path));
    EACH (path, session->binaries) {
        const struct binary *binary;
        TRY(given_binary(session, *path, &binary));
        hash_symbols(names, binary);
    }
    return NULL;
}

void hashed_names_free(struct hashed_names *names)
{
    if (!names)
        return;
    hmfree(names->by_hash);
    arrfree(names->mapped);
    arena_cleanup(&names->arena);
    free(names);
}

const char *hashed_names_find(struct hashed_names *names, uint64_t hash)
{
    return hmget(names->by_hash, hash);
}

const char *const *hashed_names_mapped(const struct hashed_names *names)
{
    return names ? names->mapped : NULL;
}
