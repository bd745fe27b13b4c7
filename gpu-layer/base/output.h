// output.h: the chunks that go to `huddle record`. Only the thread that analyses may send.
//
// If huddle has gone away, they are dropped, and the program never knows.
#pragma once

#include "base/support.h"
#include "protocol.h"

bool output_open(const char *folder);
void output_send(uint32_t type, const void *bytes, size_t size);
void output_close(void);

// These append to a growable array.
void put_number(uint8_t **out, uint64_t value);
void put_text(uint8_t **out, const char *text); // NULL is empty
#define PUT_NUMBERS(out, ...)                                 \
    do {                                                      \
        uint8_t **out_ = (out);                               \
        const uint64_t numbers_[] = {__VA_ARGS__};            \
        for (size_t at_ = 0; at_ < COUNT_OF(numbers_); at_++) \
            put_number(out_, numbers_[at_]);                  \
    } while (0)

// The items of a repeated chunk, which may come to several chunks. A zeroed struct is empty.
struct item_list {
    uint8_t **chunks; // array of arrays
};
uint8_t **item_begin(struct item_list *list);           // where to put its fields
void items_send(struct item_list *list, uint32_t type); // and empties it

void send_note(uint32_t event, const char *text);
