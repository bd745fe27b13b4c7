#include "base/files/attributes.h"

#include "base/array.h"
#include "base/cleanup.h"
#include "base/files/path.h"
#include "base/text.h"

#include <linux/limits.h>
#include <string.h>
#include <sys/xattr.h>

static char **extended_names(int fd)
{
    AUTO_FREE char *list = must_realloc(NULL, XATTR_LIST_MAX);
    ssize_t size = flistxattr(fd, list, XATTR_LIST_MAX);
    char **names = NULL;
    for (const char *name = list; size > 0 && name < list + size; name += strlen(name) + 1)
        if (!TEXT_IS_ANY(name, "security.ima", "security.evm")) // the kernel's own checksums
            arrput(names, must_strdup(name));
    return names;
}

struct attributes attributes_of(int fd)
{
    struct stat info = {0};
    fstat(fd, &info);
    struct attributes found = {
        info.st_uid, info.st_gid, info.st_mode & ALLPERMS, {info.st_atim, info.st_mtim}};
    AUTO_STRINGS char **names = extended_names(fd);
    AUTO_FREE char *value = must_realloc(NULL, XATTR_SIZE_MAX);
    EACH (name, names) {
        ssize_t size = fgetxattr(fd, *name, value, XATTR_SIZE_MAX);
        if (size < 0)
            continue;
        write_string(&found.extended, *name);
        write_varint(&found.extended, (uint64_t)size);
        write_bytes(&found.extended, value, (size_t)size);
    }
    return found;
}

struct extended {
    const char *name;
    size_t size;
    const uint8_t *value;
};

static bool read_extended(struct reader *in, struct extended *out)
{
    out->name = read_string(in);
    out->size = read_varint(in);
    out->value = read_bytes(in, out->size);
    return !in->failed;
}

static bool has_extended(const struct attributes *attributes, const char *name)
{
    struct reader in = reader_over(attributes->extended, arrlenu(attributes->extended));
    for (struct extended item; read_extended(&in, &item);)
        if (text_equal(item.name, name))
            return true;
    return false;
}

static bool set_extended(const struct attributes *wanted, int fd, bool acls)
{
    bool is_whole = true;
    AUTO_FREE char *now = must_realloc(NULL, XATTR_SIZE_MAX);
    struct reader in = reader_over(wanted->extended, arrlenu(wanted->extended));
    for (struct extended item; read_extended(&in, &item);)
        if (text_starts_with(item.name, "system.") == acls &&
            (fgetxattr(fd, item.name, now, XATTR_SIZE_MAX) != (ssize_t)item.size ||
             memcmp(now, item.value, item.size) != 0))
            is_whole &= fsetxattr(fd, item.name, item.value, item.size, 0) == 0;
    return is_whole;
}

// The order matters: a new owner clears capabilities and set-id bits, and an ACL or a mode can take
// away the right to set the rest.
bool attributes_apply(const struct attributes *wanted, int fd)
{
    struct stat now;
    if (fstat(fd, &now) != 0)
        return false;
    bool has_group = now.st_gid == wanted->group || fchown(fd, (uid_t)-1, wanted->group) == 0;
    bool has_owner = now.st_uid == wanted->owner || fchown(fd, wanted->owner, (gid_t)-1) == 0;

    AUTO_STRINGS char **names = extended_names(fd);
    EACH (name, names)
        if (!has_extended(wanted, *name)) // such as an ACL that it inherited from its folder
            fremovexattr(fd, *name);
    bool is_whole = has_group && has_owner;
    is_whole &= set_extended(wanted, fd, false);
    is_whole &= set_extended(wanted, fd, true);

    mode_t mode = wanted->mode & ~(has_owner ? 0 : S_ISUID) & ~(has_group ? 0 : S_ISGID);
    if (fstat(fd, &now) == 0 && (now.st_mode & ALLPERMS) != mode)
        fchmod(fd, mode);
    if (modified_ns(&now) != timespec_ns(wanted->times[1]))
        futimens(fd, wanted->times);
    return is_whole && fstat(fd, &now) == 0 && (now.st_mode & ALLPERMS) == wanted->mode &&
           modified_ns(&now) == timespec_ns(wanted->times[1]);
}

void attributes_cleanup(struct attributes *attributes)
{
    arrfree(attributes->extended);
}

void attributes_write(uint8_t **out, const struct attributes *attributes)
{
    write_varint(out, attributes->owner);
    write_varint(out, attributes->group);
    write_varint(out, attributes->mode);
    for (size_t i = 0; i < COUNT_OF(attributes->times); i++) {
        write_varint(out, (uint64_t)attributes->times[i].tv_sec);
        write_varint(out, (uint64_t)attributes->times[i].tv_nsec);
    }
    write_varint(out, arrlenu(attributes->extended));
    write_bytes(out, attributes->extended, arrlenu(attributes->extended));
}

struct attributes attributes_read(struct reader *in)
{
    struct attributes found = {0};
    found.owner = (uid_t)read_varint(in);
    found.group = (gid_t)read_varint(in);
    found.mode = (mode_t)read_varint(in);
    for (size_t i = 0; i < COUNT_OF(found.times); i++) {
        found.times[i].tv_sec = (time_t)read_varint(in);
        found.times[i].tv_nsec = (long)read_varint(in);
    }
    struct reader extended = read_part(in, read_varint(in));
    write_bytes(&found.extended, extended.at, reader_left(&extended));
    return found;
}
