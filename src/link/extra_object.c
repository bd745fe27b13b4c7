#include "link/extra_object.h"

#include "base/files/file.h"
#include "base/process/child.h"
#include "base/text.h"

#include <string.h>

struct error *extra_object_make(const char *compiler, const char *source, const char *text,
                                char **out)
{
    AUTO_FREE char *program = NULL;
    TRY(program_find(compiler, &program));
    TRY(file_write(source, text, strlen(text)));
    AUTO_FREE char *object = text_format("%s.o", source);
    char *argv[] = {program, "-O2", "-fPIC", "-c", (char *)source, "-o", object, NULL};
    int status;
    TRY(child_run(&(struct child_plan){.argv = argv, .output = STDERR_FILENO}, &status));
    if (status != 0)
        return error_hint(error_new("%s cannot compile %s", compiler, source),
                          "see its output above");
    *out = TAKE(object);
    return NULL;
}
