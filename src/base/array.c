#include "base/array.h"

#include <string.h>

void array_cleanup(void *held)
{
    char **array = held;
    arrfree(*array);
}

void strings_cleanup(char ***held)
{
    EACH (text, *held)
        free(*text);
    arrfree(*held);
}

bool strings_contain(char *const *strings, const char *text)
{
    EACH (held, strings)
        if (strcmp(*held, text) == 0)
            return true;
    return false;
}

void strings_add_once(char ***strings, const char *text)
{
    if (!strings_contain(*strings, text))
        arrput(*strings, must_strdup(text));
}

void name_map_cleanup(struct name_map **held)
{
    shfree(*held);
}

bool name_map_add(struct name_map **map, const char *name)
{
    if (shgeti(*map, name) >= 0)
        return false;
    shput(*map, name, 0);
    return true;
}

int compare_uint64(const void *left, const void *right)
{
    return COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

int compare_double(const void *left, const void *right)
{
    return COMPARE(*(const double *)left, *(const double *)right);
}

void array_reverse(uint32_t *array)
{
    for (size_t i = 0, j = arrlenu(array); i + 1 < j--; i++) {
        uint32_t first = array[i];
        array[i] = array[j];
        array[j] = first;
    }
}

void strings_remove(char ***strings, const char *text)
{
    for (size_t i = arrlenu(*strings); i-- > 0;) {
        if (strcmp((*strings)[i], text) == 0) {
            free((*strings)[i]);
            arrdel(*strings, i);
        }
    }
}
