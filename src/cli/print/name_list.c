#include "cli/print/name_list.h"

#include "base/array.h"
#include "base/terminal.h"
#include "base/text.h"
#include "symbols/demangle.h"

enum {
    NAMES_SHOWN = 5
};

void print_list(const char *heading, char *const *items, size_t most)
{
    if (!items)
        return;
    printf("%s\n", heading);
    for (size_t i = 0; i < MIN(arrlenu(items), most); i++) {
        AUTO_FREE char *line = text_format("  %s\n", items[i]);
        terminal_put(stdout, line);
    }
    if (arrlenu(items) > most)
        printf("  and %s more\n", text_count(arrlenu(items) - most).text);
}

void print_names(const char *heading, const char *const *names)
{
    AUTO_STRINGS char **plain = NULL;
    EACH (name, names)
        arrput(plain, demangle(*name));
    print_list(heading, plain, NAMES_SHOWN);
}
