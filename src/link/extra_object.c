#include "link/extra_object.h"

#include "arch/cpu.h"
#include "base/files/file.h"
#include "base/process/child.h"
#include "base/text.h"

#include <string.h>

struct error *extra_object_compile(const char *compiler, const char *source, const char *object)
{
    AUTO_FREE char *program = NULL;
    TRY(program_find(compiler, &program));
    // A module keeps its marks for control-flow protection only if every object has them.
    char *argv[] = {program, "-O2",          "-fPIC", CPU_PROTECTION_FLAG, "-c", (char *)source,
                    "-o",    (char *)object, NULL};
    int status;
    TRY(child_run(&(struct child_plan){.argv = argv, .output = STDERR_FILENO}, &status));
    return status == 0 ? NULL
                       : error_hint(error_new("%s cannot compile %s", compiler, source),
                                    "see its output above");
}

struct error *extra_object_make(const char *compiler, const char *source, const char *text,
                                char **out)
{
    TRY(file_write(source, text, strlen(text)));
    AUTO_FREE char *object = text_format("%s.o", source);
    TRY(extra_object_compile(compiler, source, object));
    *out = TAKE(object);
    return NULL;
}
