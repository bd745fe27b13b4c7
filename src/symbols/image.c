#include "symbols/image.h"

#include "base/file.h"
#include "base/path.h"
#include "symbols/macho.h"

#include <string.h>
#include <sys/mman.h>

#define FORMAT_ADDRESS(name) &image_##name,
static const struct image_format *const formats[] = {EACH_IMAGE_FORMAT(FORMAT_ADDRESS)};

struct error *image_open(const char *path, struct image *out)
{
    AUTO_FREE char *inner = path_is_folder(path) ? macho_file_in_bundle(path) : NULL;
    path = inner ? inner : path;
    if (path_exists(path) && !path_is_file(path))
        return error_hint(error_new("%s is not a file", path), "name a program or shared library");
    AUTO_CLOSE int fd = -1;
    TRY(file_open(path, &fd));
    struct stat info;
    size_t size = fstat(fd, &info) == 0 ? (size_t)info.st_size : 0;
    void *bytes = size ? mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0) : NULL;
    if (bytes == MAP_FAILED)
        return error_hint(error_errno("cannot read %s", path), "copy it to a local folder");
    *out = (struct image){path, reader_over(bytes, size), .file_in_bundle = TAKE(inner)};
    for (size_t i = 0; !out->format; i++)
        if (i + 1 == COUNT_OF(formats) || formats[i]->is_format_of(out->bytes))
            out->format = formats[i];
    return NULL;
}

void image_cleanup(struct image *image)
{
    if (reader_left(&image->bytes))
        munmap((void *)image->bytes.at, reader_left(&image->bytes));
    free(image->file_in_bundle);
    *image = (struct image){0};
}

struct error *image_damaged(const struct image *image)
{
    return error_hint(error_new("%s is cut short or damaged", image->path),
                      "build or copy it again");
}

struct reader part_of(struct reader whole, uint64_t offset, uint64_t size)
{
    read_bytes(&whole, offset);
    const uint8_t *start = read_bytes(&whole, size);
    struct reader part = reader_over(start, whole.failed ? 0 : size);
    part.failed = whole.failed;
    return part;
}

struct reader part_from(struct reader whole, uint64_t offset)
{
    read_bytes(&whole, offset);
    return whole;
}

uint64_t uint_at(struct reader whole, uint64_t offset, size_t size)
{
    read_bytes(&whole, offset);
    return read_uint(&whole, size);
}

bool bytes_start_with(struct reader bytes, const char *magic)
{
    const uint8_t *start = read_bytes(&bytes, strlen(magic));
    return start && memcmp(start, magic, strlen(magic)) == 0;
}
