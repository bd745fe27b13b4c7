// docs.h: for tests that run the very text of the manual.
#pragma once

#include "fixture.h"

#include <stdlib.h>
#include <string.h>

// The first fenced block under a heading of a page in docs/.
static inline const char *block_in_docs(const char *page, const char *heading)
{
    const char *block =
        must("sed -n '/^#\\+ %s$/,/^```$/p' $SOURCE/docs/%s | sed '1,/^```/d;$d'", heading, page);
    assert_string_not_equal(block, "");
    return block;
}
