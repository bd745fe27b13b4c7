// sandbox.h: might a seccomp filter of the program's own punish a system call that huddle adds?
#pragma once

#include "record/process/address_space.h"

// All the filters that recorded processes have installed. A zeroed struct has none.
struct sandbox {
    struct sock_filter **filters; // array of arrays
    bool has_unknown;
};
void sandbox_cleanup(struct sandbox *sandbox);

// `program` is the address of a struct sock_fprog, or 0 for strict mode.
void sandbox_add(struct sandbox *sandbox, struct address_space *space, uint64_t program);
bool sandbox_allows(const struct sandbox *sandbox, const struct system_call *call);
// Whether the thread has filters beyond huddle's.
bool thread_is_sandboxed(pid_t thread);
