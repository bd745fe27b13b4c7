// A program and, with -DLIBRARY, its library, for any system and with no C library. Each calls its
// functions in another order than they are written in, and the program exits with 42.
#ifdef _WIN32
#define EXPORT __declspec(dllexport)
#else
#define EXPORT
#endif

#define PART(name, factor)                         \
    __attribute__((noinline)) int name(int number) \
    {                                              \
        static volatile int calls;                 \
        return number + ++calls * (factor);        \
    }

#define STATIC_PART(name, factor) static PART(name, factor)

#ifdef LIBRARY
PART(engine_draw, 2)
PART(engine_idle, 3)
PART(engine_load, 5)

EXPORT int engine_run(int number)
{
    return engine_draw(engine_draw(engine_load(number)));
}
#else
int engine_run(int number);

PART(game_play, 7)
PART(game_idle, 11)
STATIC_PART(game_menu, 13)
PART(game_boot, 11)

int main(void)
{
    int status = game_play(engine_run(game_menu(game_boot(0))));
#ifdef NO_CRT
    __declspec(dllimport) void __stdcall ExitProcess(unsigned);
    ExitProcess((unsigned)status);
#endif
    return status;
}
#endif
