#include "symbols/search/symbol_search.h"

#include "base/array.h"
#include "symbols/search/host_path.h"

struct error *symbol_search_check(const struct symbol_search *search)
{
    EACH (place, search->paths) {
        AUTO_FREE char *path = host_path(*place);
        if (access(path, R_OK) != 0)
            return error_hint(error_errno("cannot read --symbols %s", *place),
                              "name a debug file, or a folder of them");
    }
    return NULL;
}
