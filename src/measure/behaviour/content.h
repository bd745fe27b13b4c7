// content.h: what a run wrote to one stream or file, in bounded memory.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Set `limit` and zero the rest.
struct content {
    size_t limit;
    uint8_t *head; // array: the bytes up to the limit, and then a NUL that its length leaves out
    uint64_t size;
    struct XXH3_state_s *rest; // hashes those past the limit
};

void content_add(struct content *content, const void *bytes, size_t size);
// Takes out all from the first `open` to the last `close` of its head.
void content_remove_between(struct content *content, char open, char close);
void content_cleanup(struct content *content);

const char *content_text(const struct content *content); // its head; never NULL
bool content_is_whole(const struct content *content);    // all of it is in its head
bool content_equal(const struct content *a, const struct content *b);
