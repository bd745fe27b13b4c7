#include "link/swap.h"

#include "base/array.h"
#include "base/file.h"

struct error *swap_prepare(const struct stash *stash, char *const *paths)
{
    EACH (path, paths) {
        AUTO_FREE char *old = stash_stand_in(*path, STAND_IN_OLD);
        AUTO_FREE char *new = stash_stand_in(*path, STAND_IN_NEW);
        AUTO_FREE char *as_built = stash_stand_in(*path, STAND_IN_AS_BUILT);
        TRY(file_link(*path, as_built));
        TRY(file_copy(stash_original(stash, *path), old));
        TRY(file_copy(*path, new));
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
