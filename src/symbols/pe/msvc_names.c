#include "symbols/pe/msvc_names.h"

#include "base/array.h"
#include "base/text.h"

#include <ctype.h>

static const char *const same_words[][2] = {
    {"class", ""},   {"extern", ""}, {"struct", ""},         {"union", ""},           {"enum", ""},
    {"__ptr64", ""}, {"const", ""},  {"destructor", "dtor"}, {"constructor", "ctor"}, {"true", "1"},
    {"false", "0"},
};

static size_t word_length(const char *text)
{
    size_t length = 0;
    while (isalnum((unsigned char)text[length]) || text[length] == '_')
        length++;
    return length;
}

// A scope inside a function is "`2'" or "__l2".
static size_t unsaid_length(const char *text)
{
    if (text_starts_with(text, "\"C\"")) // and before main() comes extern "C"
        return strlen("\"C\"");
    const char *digits = text_after(text, "::`") ?: text_after(text, "::__l");
    size_t count = digits ? strspn(digits, "0123456789") : 0;
    return count ? (size_t)(digits - text) + count : 0;
}

static char *add_word(char *end, const char *word, size_t length)
{
    for (size_t i = 0; i < COUNT_OF(same_words); i++)
        if (strlen(same_words[i][0]) == length && !memcmp(word, same_words[i][0], length))
            return stpcpy(end, same_words[i][1]);
    return mempcpy(end, word, length);
}

static bool is_convention(const char *word, size_t length)
{
    return text_starts_with(word, "__") && (text_starts_with(word, "__cdecl") ||
                                            (length > 6 && !memcmp(word + length - 4, "call", 4)));
}

// What follows "operator" is no bracket, and a lambda's name is no argument.
static size_t verbatim_length(const char *key, const char *end, const char *text)
{
    if (text_starts_with(text, "<lambda_"))
        return strcspn(text, ">") + (strchr(text, '>') != NULL);
    if (end - key < 8 || memcmp(end - 8, "operator", 8) != 0)
        return 0;
    static const char *const operators[] = {"<=>", "<<=", ">>=", "->*", "<<", ">>",
                                            "<=",  ">=",  "->",  "()",  "<",  ">"};
    for (size_t i = 0; i < COUNT_OF(operators); i++)
        if (text_starts_with(text, operators[i]))
            return strlen(operators[i]);
    return 0;
}

char *msvc_name_key(const char *name, bool keeps_arguments)
{
    char *key = must_calloc(strlen(name) + 1, 1), *end = key, *scope = NULL;
    for (size_t length, arguments = 0, parameters = 0; *name; name += length) {
        char *start = end;
        bool is_dropped = parameters || (arguments && !keeps_arguments);
        if ((length = verbatim_length(key, end, name))) {
            bool is_any_lambda = !keeps_arguments && text_starts_with(name, "<lambda_");
            end = mempcpy(end, name, is_any_lambda ? strlen("<lambda") : length);
        } else if ((length = word_length(name))) {
            // A function that is a scope has its whole signature, up to here.
            if (scope && !parameters && is_convention(name, length))
                start = end = MIN(scope, end);
            else
                end = add_word(end, name, length);
        } else if (!(length = unsaid_length(name))) {
            length = 1;
            arguments += (*name == '<') - (*name == '>' && arguments);
            parameters += (*name == '(') - (*name == ')' && parameters);
            scope = *name == '`' ? end : scope;
            is_dropped |= parameters || (arguments && !keeps_arguments) || strchr(" `'", *name) ||
                          text_starts_with(name, "-namespace'");
            *end++ = *name;
        }
        end = is_dropped ? start : end;
    }
    *end = '\0';
    return key;
}
