// Sixteen bytes at a time, from as many tables: table n has the CRC of a byte and n zeros after it.
#include "crc.h"

#include <string.h>

enum {
    STRIDE = 16
};

static uint32_t tables[STRIDE][256];

void huddle_crc_prepare(void)
{
    if (tables[STRIDE - 1][255])
        return;
    for (uint32_t byte = 0; byte < 256; byte++) {
        uint32_t crc = byte;
        for (int bit = 0; bit < 8; bit++)
            crc = crc >> 1 ^ (crc & 1 ? 0xedb88320 : 0);
        tables[0][byte] = crc;
    }
    for (int n = 1; n < STRIDE; n++)
        for (int byte = 0; byte < 256; byte++)
            tables[n][byte] = tables[n - 1][byte] >> 8 ^ tables[0][tables[n - 1][byte] & 0xff];
}

static uint32_t fold(uint32_t word, int zeros)
{
    return tables[zeros + 3][word & 0xff] ^ tables[zeros + 2][word >> 8 & 0xff] ^
           tables[zeros + 1][word >> 16 & 0xff] ^ tables[zeros][word >> 24];
}

uint32_t huddle_crc(uint32_t crc, const void *bytes, size_t size)
{
    const uint8_t *at = bytes;
    crc = ~crc;
    for (; size >= STRIDE; size -= STRIDE, at += STRIDE) {
        uint32_t words[4];
        memcpy(words, at, sizeof words);
        crc = fold(words[1], 8) ^ fold(words[2], 4) ^ fold(words[3], 0) ^ fold(words[0] ^ crc, 12);
    }
    for (; size > 0; size--)
        crc = crc >> 8 ^ tables[0][(crc ^ *at++) & 0xff];
    return ~crc;
}
