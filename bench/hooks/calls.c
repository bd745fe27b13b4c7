// Makes 10 million calls, in turn to 1,024 functions that do next to nothing.
#define FOUR(DO, name) DO(name##0) DO(name##1) DO(name##2) DO(name##3)
#define BY_16(DO, name) FOUR(DO, name##0) FOUR(DO, name##1) FOUR(DO, name##2) FOUR(DO, name##3)
#define BY_64(DO, name) BY_16(DO, name##0) BY_16(DO, name##1) BY_16(DO, name##2) BY_16(DO, name##3)
#define BY_256(DO, name) BY_64(DO, name##0) BY_64(DO, name##1) BY_64(DO, name##2) BY_64(DO, name##3)
#define ALL(DO) BY_256(DO, f0) BY_256(DO, f1) BY_256(DO, f2) BY_256(DO, f3)

#define DEFINE(name)                                 \
    __attribute__((noinline)) static void name(void) \
    {                                                \
        __asm__ volatile("");                        \
    }
#define CALL(name) name();

ALL(DEFINE)

int main(void)
{
    for (int round = 0; round < 10000000 / 1024; round++) {
        ALL(CALL)
    }
    return 0;
}
