// crc.h: the CRC-32 of zlib.
#pragma once

#include <stddef.h>
#include <stdint.h>

#pragma GCC visibility push(hidden)

void huddle_crc_prepare(void); // before any other thread can use it
uint32_t huddle_crc(uint32_t crc, const void *bytes, size_t size);

#pragma GCC visibility pop
