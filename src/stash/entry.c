// One file, saved and put back.
//
// The best original is the inode itself, with its other names and with attributes that this user
// could not set. The stash has a link to it where that is possible and safe. Otherwise it has a
// copy, and the inode gets a second name too if the copy cannot replace it.
#include "base/files/file.h"
#include "base/files/path.h"
#include "base/terminal.h"
#include "base/text.h"
#include "stash/state.h"

#include <fcntl.h>
#include <string.h>

struct file_state file_state_of(const char *path)
{
    struct stat info;
    if (lstat(path, &info) != 0)
        return (struct file_state){0};
    return (struct file_state){info.st_dev, info.st_ino, (uint64_t)info.st_size,
                               (uint64_t)modified_ns(&info)};
}

// A device can get another number when it is mounted again.
bool file_is_in_state(const char *path, const struct file_state *state)
{
    struct file_state now = file_state_of(path);
    return now.inode == state->inode && now.size == state->size &&
           now.modified_ns == state->modified_ns;
}

static bool give_attributes(const struct stash_entry *entry, const char *path)
{
    AUTO_CLOSE int fd = open(path, O_RDONLY | O_CLOEXEC);
    return attributes_apply(&entry->attributes, fd);
}

// On the user's file system, the name has to be in the user's folder. A product gets none there,
// since the build may be about to remove that folder.
static char *name_for_inode(const struct stash *stash, const struct stash_entry *entry)
{
    AUTO_FREE char *inside = text_format("%s.inode", entry->original);
    if (link(entry->path, inside) == 0)
        return TAKE(inside);
    if (entry->kind != ENTRY_REPLACED)
        return NULL;
    AUTO_FREE char *folder = path_folder(entry->path);
    return text_format("%s/" TEMPORARY_PREFIX "%s-%ju", folder, path_name(stash->folder),
                       (uintmax_t)entry->number);
}

static struct error *save_original(const struct stash *stash, struct stash_entry *entry,
                                   bool is_doomed)
{
    AUTO_CLOSE int fd = -1;
    TRY(file_open(entry->path, &fd));
    struct stat info;
    entry->has_other_names = fstat(fd, &info) == 0 && info.st_nlink > 1;
    entry->attributes = attributes_of(fd);
    entry->original = text_format("%s/%ju", stash->folder, (uintmax_t)entry->number);
    if (!is_doomed || entry->has_other_names || link(entry->path, entry->original) != 0) {
        TRY(file_copy_unsynced(entry->path, entry->original));
        if (entry->has_other_names || !give_attributes(entry, entry->original))
            entry->kept = name_for_inode(stash, entry);
    }
    return file_sync(entry->original);
}

static struct error *save(struct stash *stash, const char *path, enum entry_kind kind,
                          bool is_doomed)
{
    CLEANUP(entry)
    struct stash_entry entry = {must_strdup(path), kind, stash->next_number++,
                                .first = file_state_of(path)};
    if (entry.first.inode)
        TRY(save_original(stash, &entry, is_doomed));
    TRY(journal_add_entry(stash, &entry));
    if (entry.original)
        TRY(journal_sync(stash));
    if (entry.kept)
        (void)!link(path, entry.kept);
    stash_put(stash, &entry);
    return NULL;
}

struct error *stash_save(struct stash *stash, const char *path, enum entry_kind kind,
                         bool is_doomed)
{
    return error_hint(
        error_context(save(stash, path, kind, is_doomed), "cannot keep %s safe", path_short(path)),
        "free some disk space, or set XDG_STATE_HOME to another folder");
}

struct error *entry_unshare(const struct stash_entry *entry)
{
    bool is_shared = entry->original && path_same_file(entry->path, entry->original);
    return is_shared ? file_copy(entry->original, entry->original) : NULL;
}

// The kernel lets nobody link to another user's program, but it can be moved.
void entry_keep_inode(const struct stash_entry *entry)
{
    if (entry->kept && !path_exists(entry->kept) && file_is_in_state(entry->path, &entry->first) &&
        link(entry->path, entry->kept) != 0)
        rename(entry->path, entry->kept);
}

static bool is_original(const struct stash_entry *entry, const char *path)
{
    return file_is_in_state(path, &entry->first) &&
           (path_same_file(path, entry->original) || file_contents_equal(path, entry->original));
}

bool entry_needs_restoring(const struct stash_entry *entry)
{
    if (entry->kind == ENTRY_BUILT && !file_is_in_state(entry->path, &entry->built))
        return false;
    if (!entry->original)
        return path_is_file(entry->path);
    return path_exists(entry->original) && !is_original(entry, entry->path);
}

// The build wrote through this name, and so changed the file under all its others.
static bool rewrite_inode(const struct stash_entry *entry)
{
    AUTO_CLOSE int fd = path_same_file(entry->path, entry->kept)
                            ? open(entry->path, O_WRONLY | O_TRUNC | O_CLOEXEC)
                            : -1;
    return fd >= 0 && succeeded(file_copy_into(entry->original, fd, entry->path));
}

static bool return_inode(const struct stash_entry *entry)
{
    if (!entry->kept)
        return false;
    if (!is_original(entry, entry->kept))
        return rewrite_inode(entry);
    if (rename(entry->kept, entry->path) != 0)
        return false;
    (void)!link(entry->path, entry->kept); // another build may follow
    return true;
}

// Another name of the same file, which is back already.
static const char *restored_twin(const struct stash *stash, const struct stash_entry *entry)
{
    for (const struct stash_entry *other = stash->entries; other < entry; other++)
        if (other->has_other_names && !memcmp(&other->first, &entry->first, sizeof entry->first) &&
            file_state_of(other->path).modified_ns == entry->first.modified_ns &&
            file_contents_equal(other->path, entry->original))
            return other->path;
    return NULL;
}

struct error *entry_restore(const struct stash *stash, const struct stash_entry *entry)
{
    if (!entry_needs_restoring(entry))
        return NULL;
    if (!entry->original)
        return unlink(entry->path) == 0 ? NULL : error_errno("cannot remove %s", entry->path);
    AUTO_FREE char *folder = path_folder(entry->path);
    TRY(folder_create(folder, 0777));
    if (!return_inode(entry)) {
        const char *twin = restored_twin(stash, entry);
        TRY(file_link(twin ? twin : entry->original, entry->path));
    }
    if (!give_attributes(entry, entry->path))
        warn("%s is back, but you may not give it all of its owner, mode and attributes",
             path_short(entry->path));
    return file_sync(entry->path);
}

void entry_cleanup(struct stash_entry *entry)
{
    free(entry->path);
    free(entry->original);
    free(entry->kept);
    attributes_cleanup(&entry->attributes);
}
