// attributes.h: all that a file has besides its bytes and its names.
#pragma once

#include "base/bytes.h"

#include <sys/stat.h>

struct attributes {
    uid_t owner;
    gid_t group;
    mode_t mode;
    struct timespec times[2]; // as for futimens()
    uint8_t *extended;        // array: a name, a size and a value for each; capabilities and ACLs
};

struct attributes attributes_of(int fd);
// Changes only what differs, and returns whether this user and the file system allowed all of it.
// A set-id bit is given only with the owner or group that it stands for.
bool attributes_apply(const struct attributes *wanted, int fd);
void attributes_cleanup(struct attributes *attributes);

void attributes_write(uint8_t **out, const struct attributes *attributes);
struct attributes attributes_read(struct reader *in);
