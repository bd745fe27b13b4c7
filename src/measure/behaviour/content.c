#include "measure/behaviour/content.h"

#include "base/array.h"
#include "base/bytes.h"

#include <string.h>
#include <xxhash.h>

void content_add(struct content *content, const void *bytes, size_t size)
{
    size_t kept = MIN(size, content->limit - arrlenu(content->head));
    if (kept) {
        write_bytes(&content->head, bytes, kept);
        arrput(content->head, '\0');
        (void)arrpop(content->head);
    }
    content->size += size;
    if (kept == size || !content->limit)
        return;
    if (!content->rest && (content->rest = XXH3_createState()))
        XXH3_64bits_reset(content->rest);
    XXH3_64bits_update(content->rest, (const uint8_t *)bytes + kept, size - kept);
}

void content_remove_between(struct content *content, char open, char close)
{
    char *text = (char *)content_text(content), *from = strchr(text, open),
         *to = strrchr(text, close);
    if (!from || !to || to < from)
        return;
    memmove(from, to + 1, arrlenu(content->head) - (size_t)(to - text));
    arrsetlen(content->head, arrlenu(content->head) - (size_t)(to + 1 - from));
    content->size -= (uint64_t)(to + 1 - from);
}

void content_cleanup(struct content *content)
{
    arrfree(content->head);
    XXH3_freeState(TAKE(content->rest));
}

const char *content_text(const struct content *content)
{
    return content->head ? (const char *)content->head : "";
}

bool content_is_whole(const struct content *content)
{
    return content->size == arrlenu(content->head);
}

static uint64_t hash_of_rest(const struct content *content)
{
    return content->rest ? XXH3_64bits_digest(content->rest) : 0;
}

bool content_equal(const struct content *a, const struct content *b)
{
    return a->size == b->size && arrlen(a->head) == arrlen(b->head) &&
           !memcmp(content_text(a), content_text(b), arrlenu(a->head)) &&
           hash_of_rest(a) == hash_of_rest(b);
}
