#include <stdint.h>
#include <string.h>
static uint32_t table[256];
static void fill(void) {
  for (uint32_t i = 0; i < 256; i++) {
    uint32_t c = i;
    for (int k = 0; k < 8; k++)
      c = c & 1 ? 0xedb88320u ^ (c >> 1) : c >> 1;
    table[i] = c;
  }
}
uint32_t checksum(const char *text) {
  if (!table[1])
    fill();
  uint32_t c = ~0u;
  size_t left = strlen(text);
  do
    c = table[(c ^ (uint8_t)*text++) & 255] ^ (c >> 8);
  while (left--);
  return __builtin_bswap32(~c);
}
