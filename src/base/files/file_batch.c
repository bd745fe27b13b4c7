#include "base/files/file_batch.h"

#include "base/array.h"
#include "base/bytes.h"
#include "base/files/file.h"
#include "base/files/path.h"
#include "base/process/signals.h"
#include "base/text.h"

struct batched_file *file_batch_find(struct batched_file *batch, const char *path)
{
    EACH (file, batch)
        if (text_equal(file->path, path))
            return file;
    return NULL;
}

void file_batch_put(struct batched_file **batch, const char *path, const void *bytes, size_t size)
{
    struct batched_file *file = file_batch_find(*batch, path);
    if (!file) {
        arrput(*batch, (struct batched_file){must_strdup(path)});
        file = &arrlast(*batch);
    }
    arrfree(file->bytes);
    write_bytes(&file->bytes, bytes, size);
}

struct error *file_batch_copy(struct batched_file **batch, const char *from, const char *to)
{
    AUTO_ARRAY uint8_t *bytes = NULL;
    TRY(file_read(from, SIZE_MAX, &bytes));
    file_batch_put(batch, to, bytes, arrlenu(bytes));
    return NULL;
}

// An editor or a checkout may add a byte order mark, and a CR to each line.
static bool has_same_text(const uint8_t *saved, const uint8_t *text)
{
    size_t size = arrlenu(saved), at = size >= 3 && !memcmp(saved, "\xef\xbb\xbf", 3) ? 3 : 0;
    EACH (byte, text) {
        if (*byte == '\n' && at < size && saved[at] == '\r')
            at++;
        if (!*byte || at == size || saved[at++] != *byte)
            return false;
    }
    return at == size;
}

bool batched_file_differs(const struct batched_file *file)
{
    AUTO_ARRAY uint8_t *old = NULL;
    size_t size = arrlenu(file->bytes);
    if (!path_is_file(file->path) || !succeeded(file_read(file->path, 2 * size + 3, &old)))
        return true;
    bool has_same_bytes = arrlenu(old) == size && (!size || memcmp(old, file->bytes, size) == 0);
    return !has_same_bytes && !has_same_text(old, file->bytes);
}

static void drafts_cleanup(struct atomic_file **drafts)
{
    EACH (draft, *drafts)
        atomic_file_cleanup(draft);
    arrfree(*drafts);
}

static struct error *put_in_place(struct atomic_file *drafts)
{
    EACH (draft, drafts)
        TRY(atomic_file_commit(draft));
    return NULL;
}

// All that can fail for want of space or of rights comes before the first file is replaced.
struct error *file_batch_commit(struct batched_file *batch)
{
    CLEANUP(drafts) struct atomic_file *drafts = NULL;
    EACH (file, batch) {
        file->is_changed = batched_file_differs(file);
        if (!file->is_changed)
            continue;
        if (path_is_folder(file->path))
            return file_check_writable(file->path);
        arrput(drafts, (struct atomic_file){0});
        TRY(atomic_file_begin(file->path, &arrlast(drafts)));
        TRY(atomic_file_write(&arrlast(drafts), file->bytes, arrlenu(file->bytes)));
        TRY(atomic_file_close(&arrlast(drafts)));
    }
    sigset_t mask = signals_block_all();
    struct error *err = put_in_place(drafts);
    signals_set_mask(mask);
    return err;
}

void file_batch_cleanup(struct batched_file **batch)
{
    EACH (file, *batch) {
        free(file->path);
        arrfree(file->bytes);
    }
    arrfree(*batch);
}
