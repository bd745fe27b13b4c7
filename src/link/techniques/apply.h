// apply.h: techniques at work on one link. One that cannot be had is left out, and fails nothing.
#pragma once

#include "link/techniques/technique.h"

// A zeroed struct has none.
struct applied_techniques {
    technique_set set;
    char *obstacles[TECHNIQUE_COUNT]; // why each of the others that were wanted is not in it
};
void applied_techniques_cleanup(struct applied_techniques *applied);
void techniques_leave_out(struct applied_techniques *applied, technique_set set,
                          const char *reason);

// The three steps of a link. `order_path` is as for technique_file().
void techniques_admit(struct applied_techniques *applied, technique_set wanted,
                      const struct technique_link *link);
// Changes the link's command. `map` has searched its inputs for the techniques' first functions.
void techniques_edit(struct applied_techniques *applied, const struct technique_link *link,
                     const char *order_path, struct section_map *map);
// Returns those that failed, and that the link should be done again without.
technique_set techniques_finish(struct applied_techniques *applied,
                                const struct technique_link *link, const char *order_path);

// An array of the names that must lead the order of functions.
const char **techniques_first_functions(technique_set set);
