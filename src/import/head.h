// head.h: the start of a file, by which its format is told.
#pragma once

#include "import/import.h"

struct head {
    struct reader bytes;
    struct line *lines; // array of the first few that are not comments
    bool is_text;
    const struct import_session *session;
};

// Whether most of the head's lines pass. The test may write to its copy of the text.
bool head_is_mostly(const struct head *head, bool (*is_right)(char *text));
