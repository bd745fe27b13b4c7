// page_cache.h: makes files cold without root.
//
// Any user can drop a file's cached pages, but for those that a live process maps. mincore lies
// about files that the user cannot write, so the proof is how much has to be read again.
#pragma once

#include <stdint.h>

enum {
    DISK_BLOCK_BYTES = 512 // in which the kernel counts what a process reads
};

void page_cache_evict(const char *path);
// Evicts the file and returns the fraction of it that then had to come from a disk.
double page_cache_evictable_share(const char *path);
// Reads the file, and returns how many bytes had to come from a disk.
uint64_t page_cache_fill(const char *path);
