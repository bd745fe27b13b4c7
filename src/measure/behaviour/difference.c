#include "measure/behaviour/difference.h"

#include "base/array.h"
#include "base/text.h"
#include "measure/behaviour/reading.h"
#include "measure/behaviour/words.h"

enum {
    FIELD_BYTES = 8, // a number's high bytes hold still while its low ones vary
    LEAST_ROWS_OF_A_TABLE = 5,
    SHOWN_BEFORE = 30,
    SHOWN_BYTES = 72,
};

// The originals' runs, and last the candidate's.
struct texts {
    struct output_line **lines; // an array for each
    struct span **words;        // likewise, of the line in hand
    size_t originals;
    double run_seconds;
    struct field_count {
        uint64_t key; // a shape, and the number of a word in it
        struct column {
            size_t rows, varying;
        } value;
    } * columns;
};

static void texts_cleanup(struct texts *texts)
{
    for (size_t run = 0; run < arrlenu(texts->lines); run++) {
        arrfree(texts->lines[run]);
        arrfree(texts->words[run]);
    }
    arrfree(texts->lines);
    arrfree(texts->words);
    hmfree(texts->columns);
}

struct shape_count {
    uint64_t key;
    struct {
        size_t runs, last_run; // in how many it occurs, and the latest of them plus 1
        size_t first, latest;  // how often it does in those two
        bool varies;
    } value;
};

static struct shape_count *count_shapes(const struct texts *texts)
{
    struct shape_count *shapes = NULL;
    for (size_t run = 0; run < texts->originals; run++) {
        EACH (line, texts->lines[run]) {
            if (hmgeti(shapes, line->shape) < 0)
                hmputs(shapes, (struct shape_count){line->shape});
            __auto_type count = &hmgetp(shapes, line->shape)->value;
            if (count->last_run != run + 1) {
                count->runs++;
                count->last_run = run + 1;
                count->latest = 0;
            }
            count->latest++;
            count->first += run == 0;
        }
        for (ptrdiff_t i = 0; i < hmlen(shapes); i++)
            shapes[i].value.varies |=
                shapes[i].value.runs != run + 1 || shapes[i].value.latest != shapes[i].value.first;
    }
    return shapes;
}

// Leaves the originals with equally many lines. If they print lines that are unlike any other, such
// as random names, then so may the candidate.
static void drop_lines_that_come_and_go(struct texts *texts)
{
    struct shape_count *shapes = count_shapes(texts);
    bool has_unique_lines = false;
    for (ptrdiff_t i = 0; i < hmlen(shapes); i++)
        has_unique_lines |= shapes[i].value.runs == 1;
    EACH (lines, texts->lines) {
        size_t kept = 0;
        EACH (line, *lines) {
            ptrdiff_t at = hmgeti(shapes, line->shape);
            if (at < 0 ? !has_unique_lines : !shapes[at].value.varies)
                (*lines)[kept++] = *line;
        }
        arrsetlen(*lines, kept);
    }
    hmfree(shapes);
}

static int by_shape(const void *left, const void *right)
{
    const struct output_line *a = left, *b = right;
    if (a->shape != b->shape)
        return COMPARE(a->shape, b->shape);
    return memcmp(a->span.text, b->span.text, MIN(a->span.length, b->span.length))
               ?: COMPARE(a->span.length, b->span.length);
}

static int by_number(const void *a, const void *b)
{
    return COMPARE(((const struct output_line *)a)->number,
                   ((const struct output_line *)b)->number);
}

// How badly the originals line up: a line of another shape weighs more than one of other figures.
static size_t misalignment(const struct texts *texts)
{
    size_t total = 0;
    for (size_t run = 1; run < texts->originals; run++) {
        for (size_t i = 0; i < arrlenu(texts->lines[0]); i++) {
            const struct output_line *a = &texts->lines[0][i], *b = &texts->lines[run][i];
            total += !span_equal(a->span, b->span) + (a->shape != b->shape);
        }
    }
    return total;
}

static void sort_if_order_varies(struct texts *texts)
{
    size_t as_printed = misalignment(texts);
    if (!as_printed)
        return;
    EACH (lines, texts->lines)
        SORT(*lines, by_shape);
    if (misalignment(texts) >= as_printed)
        EACH (lines, texts->lines)
            SORT(*lines, by_number);
}

// How much the candidate must have written, where the originals wrote so much at least and at most.
static size_t least_expected(size_t least, size_t most)
{
    return least == most ? least : least / 2;
}

static void cut_to_common_length(struct texts *texts)
{
    size_t least = SIZE_MAX, most = 0;
    for (size_t run = 0; run < texts->originals; run++) {
        least = MIN(least, arrlenu(texts->lines[run]));
        most = MAX(most, arrlenu(texts->lines[run]));
    }
    size_t common = MAX(MIN(least, arrlenu(arrlast(texts->lines))), least_expected(least, most));
    EACH (lines, texts->lines)
        if (arrlenu(*lines) > common)
            arrsetlen(*lines, common);
}

static void line_up(struct texts *texts, bool is_cut_short)
{
    if (is_cut_short)
        cut_to_common_length(texts);
    bool counts_vary = false;
    for (size_t run = 0; run < texts->originals; run++)
        counts_vary |= arrlen(texts->lines[run]) != arrlen(*texts->lines);
    if (counts_vary)
        drop_lines_that_come_and_go(texts);
    sort_if_order_varies(texts);
}

// Splits a line of each of the first `count` runs. Returns whether they have equally many words.
static bool take_line(struct texts *texts, size_t index, size_t count)
{
    bool are_alike = true;
    for (size_t run = 0; run < count; run++) {
        line_words(texts->lines[run][index].span, &texts->words[run]);
        are_alike &= arrlen(texts->words[run]) == arrlen(texts->words[0]);
    }
    return are_alike;
}

// A negative index counts from the end. Past either end there is an empty word.
static struct span word_at(const struct span *words, ptrdiff_t index)
{
    index += index < 0 ? arrlen(words) : 0;
    return index >= 0 && index < arrlen(words) ? words[index] : (struct span){"", 0};
}

static bool word_is_steady(const struct texts *texts, ptrdiff_t index)
{
    for (size_t run = 1; run < texts->originals; run++)
        if (!span_equal(word_at(texts->words[run], index), word_at(texts->words[0], index)))
            return false;
    return true;
}

static bool line_is_steady(const struct texts *texts, size_t index)
{
    for (size_t run = 1; run < texts->originals; run++)
        if (!span_equal(texts->lines[run][index].span, texts->lines[0][index].span))
            return false;
    return true;
}

// Of a thousand timings, some are the same in every run by chance. What varies in most rows of a
// table is taken to vary in all. A number alone on its line has no shape to speak of.
static void learn_varying_fields(struct texts *texts)
{
    for (size_t i = 0; i < arrlenu(texts->lines[0]); i++) {
        if (!take_line(texts, i, texts->originals) || arrlen(texts->words[0]) < 2)
            continue;
        for (ptrdiff_t word = 0; word < arrlen(texts->words[0]); word++) {
            uint64_t field = texts->lines[0][i].shape + (uint64_t)word;
            struct column column = hmget(texts->columns, field);
            column.rows++;
            column.varying += !word_is_steady(texts, word);
            hmput(texts->columns, field, column);
        }
    }
}

static bool is_own_timing(const struct texts *texts, struct span word)
{
    struct reading reading;
    return span_is_number(word) && reading_scan(word.text, &reading) == word.text + word.length &&
           reading_is_time(&reading) && reading.value * reading.scale <= 2 * texts->run_seconds;
}

static bool word_fits(struct texts *texts, uint64_t shape, ptrdiff_t index)
{
    struct span usual = word_at(texts->words[0], index);
    struct span word = word_at(texts->words[texts->originals], index);
    if (span_equal(word, usual) || (is_own_timing(texts, word) && is_own_timing(texts, usual)))
        return true;
    uint64_t field = shape + (uint64_t)index;
    struct column column = hmget(texts->columns, field);
    return !word_is_steady(texts, index) ||
           (index >= 0 && span_is_number(word) && column.rows >= LEAST_ROWS_OF_A_TABLE &&
            2 * column.varying > column.rows);
}

// Words that vary in number cannot be paired, so only those before and after them count.
static bool ends_fit(struct texts *texts, uint64_t shape)
{
    ptrdiff_t count = arrlen(texts->words[0]);
    for (ptrdiff_t index = 0; index < count && word_is_steady(texts, index); index++)
        if (!word_fits(texts, shape, index))
            return false;
    for (ptrdiff_t index = -1; index >= -count && word_is_steady(texts, index); index--)
        if (!word_fits(texts, shape, index))
            return false;
    return true;
}

static bool line_fits(struct texts *texts, size_t index)
{
    const struct output_line *usual = &texts->lines[0][index];
    if (span_equal(texts->lines[texts->originals][index].span, usual->span))
        return true;
    bool is_steady = line_is_steady(texts, index), has_other_word = false;
    if (!take_line(texts, index, texts->originals + 1))
        return !is_steady && ends_fit(texts, usual->shape);
    for (ptrdiff_t word = 0; word < arrlen(texts->words[0]); word++) {
        if (!word_fits(texts, usual->shape, word))
            return false;
        has_other_word |= !span_equal(texts->words[0][word], texts->words[texts->originals][word]);
    }
    return has_other_word || !is_steady; // or else only its blanks have changed
}

static char *excerpt(struct span line, size_t from)
{
    size_t length = MIN(line.length - from, SHOWN_BYTES);
    return text_format("\"%s%.*s%s\"", from ? "..." : "", (int)length, line.text + from,
                       from + length < line.length ? "..." : "");
}

static char *describe(const struct output_line *line, const struct output_line *usual)
{
    size_t same = 0;
    while (line && usual && same < MIN(line->span.length, usual->span.length) &&
           line->span.text[same] == usual->span.text[same])
        same++;
    size_t from = same < SHOWN_BYTES ? 0 : same - SHOWN_BEFORE;
    AUTO_FREE char *now = line ? excerpt(line->span, from) : NULL;
    AUTO_FREE char *then = usual ? excerpt(usual->span, from) : NULL;
    if (line && usual)
        return text_format("line %zu is %s, not %s", line->number, now, then);
    return line ? text_format("line %zu, %s, is new", line->number, now)
                : text_format("line %zu, %s, is missing", usual->number, then);
}

static char *text_difference(const struct content *const *originals,
                             const struct content *candidate, const struct difference_rules *rules)
{
    CLEANUP(texts)
    struct texts texts = {.originals = arrlenu(originals), .run_seconds = rules->run_seconds};
    for (size_t run = 0; run <= texts.originals; run++) {
        const struct content *content = run < texts.originals ? originals[run] : candidate;
        arrput(texts.lines, output_lines(content, rules->ignored, rules->is_cut_short));
        arrput(texts.words, NULL);
    }
    line_up(&texts, rules->is_cut_short);
    learn_varying_fields(&texts);

    const struct output_line *usual = texts.lines[0], *lines = arrlast(texts.lines);
    for (size_t i = 0; i < MAX(arrlenu(usual), arrlenu(lines)); i++)
        if (i >= arrlenu(usual) || i >= arrlenu(lines) || !line_fits(&texts, i))
            return describe(i < arrlenu(lines) ? &lines[i] : NULL,
                            i < arrlenu(usual) ? &usual[i] : NULL);
    return NULL;
}

static bool varies_near(const struct content *const *originals, size_t at, size_t size)
{
    size_t from = at - MIN(at, FIELD_BYTES), to = MIN(at + FIELD_BYTES + 1, size);
    EACH (other, originals)
        if (memcmp((*other)->head + from, originals[0]->head + from, to - from) != 0)
            return true;
    return false;
}

static char *size_difference(const struct content *original, const struct content *candidate)
{
    return text_format("it has %s bytes, not %s", text_count(candidate->size).text,
                       text_count(original->size).text);
}

static char *binary_difference(const struct content *const *originals,
                               const struct content *candidate, bool is_cut_short)
{
    const struct content *usual = originals[0];
    size_t common = arrlenu(candidate->head), least = SIZE_MAX, most = 0;
    EACH (other, originals) {
        common = MIN(common, arrlenu((*other)->head));
        least = MIN(least, (*other)->size);
        most = MAX(most, (*other)->size);
    }
    bool sizes_vary = is_cut_short || least != most;
    if (candidate->size < least_expected(least, most) || (!sizes_vary && candidate->size > most))
        return size_difference(usual, candidate);
    for (size_t at = 0; at < common; at++) {
        if (candidate->head[at] == usual->head[at])
            continue;
        if (!varies_near(originals, at, common))
            return text_format("byte %s is 0x%02x, not 0x%02x", text_count(at).text,
                               candidate->head[at], usual->head[at]);
        if (sizes_vary) // what follows may have moved
            break;
    }
    return NULL;
}

static bool is_binary(const struct content *content)
{
    return strlen(content_text(content)) < arrlenu(content->head);
}

char *difference_find(const struct content *const *originals, const struct content *candidate,
                      struct difference_rules rules)
{
    bool is_steady = true, has_binary = is_binary(candidate),
         is_whole = content_is_whole(candidate);
    EACH (original, originals) {
        if (content_equal(*original, candidate))
            return NULL;
        is_steady &= content_equal(*original, originals[0]);
        has_binary |= is_binary(*original);
        is_whole &= content_is_whole(*original);
    }
    bool must_be_equal = is_steady && !rules.is_cut_short && !rules.ignored;
    rules.is_cut_short |= !is_whole;
    char *found = has_binary ? binary_difference(originals, candidate, rules.is_cut_short)
                             : text_difference(originals, candidate, &rules);
    if (found || !must_be_equal)
        return found;
    if (!is_whole)
        return text_format("it differs after the first %s",
                           text_bytes((double)candidate->limit).text);
    bool ends_alike = text_ends_with(content_text(candidate), "\n") ==
                      text_ends_with(content_text(originals[0]), "\n");
    return ends_alike ? NULL : size_difference(originals[0], candidate);
}
