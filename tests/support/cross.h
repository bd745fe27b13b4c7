// cross.h: what the tests of other platforms share. $V is the suffix of LLVM's tools.
#pragma once

#include "profiles.h"

#include "base/files/file.h"
#include "base/random.h"
#include "symbols/load.h"

#include <stdio.h>

static inline void need_llvm(const char *linker)
{
    setenv("V",
           sh("command -v clang-19 && command -v %s-19 && command -v llvm-nm-19", linker).status
               ? ""
               : "-19",
           1);
    need("clang$V");
    need("llvm-nm$V");
    need(format_text("%s$V", linker));
}

// A capture by address only, as from a device. `addresses` are in hex, with blanks between them.
static inline void save_addresses(const char *capture, const char *path, const char *id,
                                  const char *addresses)
{
    struct profile profile = {.mode = "startup", .program = path};
    profile_add_module(&profile, &(struct profile_module){path, build_id_of_text(id)});
    for (char *end; strtoull(addresses, &end, 16); addresses = end) {
        struct function function = {strtoull(addresses, NULL, 16), 1, .is_orderable = true};
        arrput(profile.first_calls,
               ((struct first_call){profile_add_function(&profile, 0, &function)}));
    }
    save(capture, &profile);
}

static inline const char *lines_of(const char *path)
{
    return words_of(must("cat %s", path));
}

// Loads seeded damaged copies of `file`, each in its place. Some must load, and some must not.
static inline void load_damaged_copies(const char *file)
{
    AUTO_ARRAY uint8_t *whole = NULL;
    assert_ok(file_read(file, 1 << 24, &whole));
    AUTO_ARRAY size_t *used = NULL; // most of such a file is padding
    for (size_t i = 0; i < arrlenu(whole); i++)
        if (whole[i] || (i > 0 && whole[i - 1]))
            arrput(used, i);
    struct random random = {5};
    size_t loaded = 0, rounds = 400;
    for (size_t round = 0; round < rounds; round++) {
        AUTO_ARRAY uint8_t *copy = NULL;
        write_bytes(&copy, whole, arrlenu(whole));
        for (size_t i = 0; i <= round % 12; i++)
            copy[used[random_below(&random, round % 2 ? MIN(arrlenu(used), 200) : arrlenu(used))]] =
                i % 3 ? (uint8_t)random_next(&random) : 0xff;
        FILE *out = fopen(file, "w");
        fwrite(copy, 1, round % 8 ? arrlenu(copy) : random_below(&random, arrlenu(copy)), out);
        fclose(out);
        CLEANUP(binary) struct binary *binary = NULL;
        CLEANUP(error) struct error *err = binary_load(file, NULL, &binary);
        assert_true(!err || (err->hint && strstr(err->message, file)));
        loaded += !err;
    }
    assert_in_range(loaded, 1, rounds - 1);
}
