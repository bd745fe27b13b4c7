#include "record/process/shared_memory.h"

#include <sys/mman.h>
#include <sys/syscall.h>

size_t shared_memory_size(struct shared_memory *memory)
{
    size_t page = (size_t)getpagesize();
    memory->code_size = roundup(memory->code_size, page);
    memory->near_size = roundup(memory->near_size, page);
    memory->table_size = roundup(memory->table_size, page);
    return memory->code_size + memory->table_size;
}

bool shared_memory_map(struct shared_memory *memory, const struct remote *remote, uint64_t address)
{
    size_t size = shared_memory_size(memory), fixed = memory->code_size - memory->near_size;
    struct remote_file file;
    if (!remote_file_create(remote, size, &file))
        return false;
    bool is_mapped = remote_file_map(remote, &file, address, fixed, PROT_READ | PROT_EXEC, 0) &&
                     remote_file_map(remote, &file, address + fixed, size - fixed,
                                     PROT_READ | PROT_WRITE, fixed);
    REMOTE_CALL(remote, SYS_close, file.theirs);
    uint8_t *view =
        is_mapped ? mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file.own, 0) : MAP_FAILED;
    if (view == MAP_FAILED) {
        close(file.own);
        return false;
    }
    memory->file = file.own;
    memory->code = view;
    memory->table = view + memory->code_size;
    memory->code_address = address;
    memory->table_address = address + memory->code_size;
    return true;
}

void shared_memory_cleanup(struct shared_memory *memory)
{
    if (!memory->code)
        return;
    munmap(memory->code, memory->code_size + memory->table_size);
    close(memory->file);
}

struct code shared_memory_begin(const struct shared_memory *memory)
{
    return (struct code){.address = memory->code_address + memory->code_used};
}

bool shared_memory_commit(struct shared_memory *memory, struct code *code)
{
    size_t size = arrlenu(code->bytes);
    bool fits = memory->code_used + size <= memory->code_size - memory->near_size;
    if (fits && size)
        memcpy(memory->code + memory->code_used, code->bytes, size);
    memory->code_used = fits ? memory->code_used + size : memory->code_size;
    code_cleanup(code);
    return fits;
}

void shared_memory_drop(struct shared_memory *memory, size_t size)
{
    madvise(memory->table, size & -(size_t)getpagesize(), MADV_REMOVE);
}
