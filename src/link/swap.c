#include "link/swap.h"

#include "base/array.h"
#include "base/file.h"

struct error *swap_note_original(const struct stash *stash, const char *path, enum stand_in next)
{
    for (enum stand_in which = STAND_IN_OLD; which < next; which++) {
        AUTO_FREE char *copy = stash_stand_in(path, which);
        if (which != STAND_IN_AS_BUILT)
            TRY(file_copy(stash_original(stash, path), copy));
    }
    return NULL;
}

struct error *swap_note_build(char *const *paths, enum stand_in which)
{
    EACH (path, paths) {
        AUTO_FREE char *as_built = stash_stand_in(*path, STAND_IN_AS_BUILT);
        AUTO_FREE char *copy = stash_stand_in(*path, which);
        TRY(file_link(*path, as_built));
        if (which != STAND_IN_AS_BUILT)
            TRY(file_copy(*path, copy));
    }
    return NULL;
}

struct error *swap_to(char *const *paths, enum stand_in which)
{
    EACH (path, paths) {
        AUTO_FREE char *stand_in = stash_stand_in(*path, which);
        TRY(file_link(stand_in, *path));
    }
    return NULL;
}
