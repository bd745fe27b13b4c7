// A short seeded run of every target in tests/fuzz, with each input that ever found a fault.
#include "fixture.h"

#define REPLAY "$BUILD/tests/fuzz/fuzz-replay"

enum {
    COPIES = 300
};

TEST(damaged_inputs_crash_no_parser)
{
    must("$SOURCE/tests/fuzz/seeds .");
    char *targets = (char *)must(REPLAY);
    for (const char *target; (target = strsep(&targets, "\n")) && *target;) {
        if (sh("test -d seeds/%s", target).status) {
            print_message("%s has no seeds, as the tools that make them are missing\n", target);
            continue;
        }
        must(REPLAY " %s %d seeds/%s $SOURCE/tests/fuzz/found/%s > /dev/null 2> messages || "
                    "{ tail -60 messages >&2; false; }",
             target, COPIES, target, target);
        assert_true(number_from("sed -n '$s/^started from//p' messages") > 0);
    }
}
