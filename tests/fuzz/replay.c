// A short and repeatable run of a target, for any compiler: each input in the folders as it is,
// and then so many damaged copies. After a crash, FUZZ_FILE has the file that caused it.
//
//   fuzz-replay TARGET COPIES FOLDER...
#include "fuzz.h"

#include "base/random.h"

#include <stdio.h>
#include <string.h>

enum {
    MOST_SECONDS = 60, // for one input
    MOST_CHANGES = 6,
    LONGEST_PIECE = 24,
};

static void change(uint8_t **input, struct random *random)
{
    static const char *const edges[] = {"\xff\xff\xff\xff",
                                        "\xff\xff\xff\x7f",
                                        "\x80",
                                        "\n",
                                        "-",
                                        "\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01",
                                        "18446744073709551615"};
    size_t size = arrlenu(*input), at = 1 + random_below(random, size - 1);
    for (int tries = 0; tries < 100 && !(*input)[at] && !(*input)[at - 1]; tries++)
        at = 1 + random_below(random, size - 1); // most of a binary is padding
    size_t length = 1 + random_below(random, MIN(size - at, LONGEST_PIECE));
    const char *edge = edges[random_below(random, COUNT_OF(edges))];
    switch (random_below(random, 8)) {
    case 0:
        arrdeln(*input, at, length);
        break;
    case 1: // the piece stays where it was too
        arrinsn(*input, at, length);
        break;
    case 2:
        arrsetlen(*input, at + length);
        break;
    case 3:
        memset(*input + at, 0, MIN(length, 4));
        break;
    case 4:
    case 5:
        memcpy(*input + at, edge, MIN(strlen(edge), size - at));
        break;
    default:
        (*input)[at] ^= (uint8_t)(1 << random_below(random, 8));
    }
}

// From a block of its exact size, so that the sanitizers see a read past the end.
static void run(const struct target *target, const uint8_t *input)
{
    AUTO_FREE uint8_t *exact = memcpy(must_realloc(NULL, arrlenu(input)), input, arrlenu(input));
    alarm(MOST_SECONDS);
    fuzz_run(target, reader_over(exact, arrlenu(input)));
}

int main(int argc, char **argv)
{
    if (argc < 4) {
        for (const struct target *target = targets; target->name; target++)
            puts(target->name);
        return EXIT_SUCCESS;
    }
    const struct target *target = target_named(argv[1]);
    fuzz_enter(".");
    CLEANUP(inputs) uint8_t **inputs = NULL;
    for (int i = 3; i < argc; i++)
        fuzz_add_inputs(target, argv[i], &inputs);
    EACH (input, inputs)
        run(target, *input);

    struct random random = {1};
    for (unsigned long left = strtoul(argv[2], NULL, 10); left > 0 && inputs; left--) {
        const uint8_t *whole = inputs[random_below(&random, arrlenu(inputs))];
        AUTO_ARRAY uint8_t *copy = NULL;
        write_bytes(&copy, whole, arrlenu(whole));
        for (uint64_t i = random_below(&random, MOST_CHANGES); i < MOST_CHANGES; i++)
            if (arrlen(copy) > 1)
                change(&copy, &random);
        run(target, copy);
    }
    fprintf(stderr, "started from %zu inputs\n", arrlenu(inputs));
    return EXIT_SUCCESS;
}
