#include <stdint.h>
enum op { PUSH, ADD, MUL, DIV, SHIFT, JUMP, CALL, HALT };
union word {
  struct { unsigned op : 4; signed arg : 28; };
  uint32_t raw;
};
typedef int64_t (*native)(int64_t);
int64_t run(const union word *code, native *natives) {
  int64_t stack[64], *top = stack;
  for (const union word *at = code;; at++) {
    switch ((enum op)at->op) {
    case PUSH: *++top = at->arg; break;
    case ADD: top[-1] += *top, top--; break;
    case MUL: top[-1] *= *top, top--; break;
    case DIV: if (!*top) goto fail; top[-1] /= *top, top--; break;
    case SHIFT: *top <<= at->arg & 63; break;
    case JUMP: if (*top--) at += at->arg; break;
    case CALL: *top = natives[at->arg](*top); break;
    case HALT: return *top;
    }
  }
fail:
  return -1;
}
