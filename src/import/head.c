#include "import/head.h"

#include "base/array.h"

bool head_is_mostly(const struct head *head, bool (*is_right)(char *text))
{
    size_t right = 0, wrong = 0;
    EACH (line, head->lines) {
        AUTO_FREE char *text = must_strdup(line->text);
        if (is_right(text))
            right++;
        else
            wrong += !line->is_unfinished;
    }
    return right > wrong;
}
