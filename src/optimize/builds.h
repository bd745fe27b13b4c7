// builds.h: the user's build, run with one order or option after another.
//
// Each result is kept as a numbered slot, which can be put at the paths that workloads name.
// All are fresh copies, the original's too, so that none has an edge from how it was written.
#pragma once

#include "link/relink.h"
#include "optimize/choice.h"
#include "optimize/training.h"

enum {
    SLOT_ORIGINAL,
    SLOT_AS_BUILT, // the last build's very files, with their links
    FIRST_FREE_SLOT,
};

// Set `plan` and zero the rest. The cleanup puts the originals back, unless `stash` is committed.
struct builds {
    struct planned_module *plan; // array
    const struct optimize_request *request;
    const struct training *training;
    struct choice choice;
    technique_set techniques; // for the next build that has the orders
    struct source_watch *sources;
    char *scratch; // the folder with the order files
    struct relink relink;
    struct stash *stash;

    char **replaced;      // array: the modules' files that some build has changed
    unsigned last_number; // of the slots
    unsigned last_built;  // the one that the build's other products go with
    bool links_once;      // as asked, or because it takes a clean build
    bool has_recompiled;  // so the original's objects are gone
    double seconds;       // that a relink with `techniques` takes
};

// With the model's choice of order; and if there is to be no other link, of techniques. It drops
// from the plan what the build does not link.
MUST_USE struct error *builds_make_first(struct builds *builds,
                                         const struct optimize_request *request,
                                         const struct training *training, unsigned *out);
// With the plan's orders and `techniques`, or with neither; and with the targets' extra arguments,
// which it then clears.
MUST_USE struct error *builds_make(struct builds *builds, const char *purpose, bool is_ordered,
                                   unsigned *out);
MUST_USE struct error *builds_copy(struct builds *builds, unsigned slot, unsigned *out);
// Sees to it that the last build has the plan's orders, as `*best` has. If it takes one more, that
// becomes `*best`: a build need not give the same bytes twice.
MUST_USE struct error *builds_end_with(struct builds *builds, unsigned *best);

MUST_USE struct error *builds_put_in_place(const struct builds *builds, unsigned slot);
// Fails unless the last build's files are still, byte for byte, those of the slot.
MUST_USE struct error *builds_put_back_as_built(const struct builds *builds, unsigned judged);
// After a failure that would otherwise only cost a layout or an offer.
bool builds_cannot_go_on(const struct builds *builds);
void builds_undo(struct builds *builds);
void builds_cleanup(struct builds *builds);

struct link_target *builds_target(const struct builds *builds,
                                  const struct planned_module *planned);
const struct link_report *builds_report(const struct builds *builds,
                                        const struct planned_module *planned);
