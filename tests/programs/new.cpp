// Every form of new and delete. With REPLACED, they are those of <huddle/new.h>.
#include <cassert>
#include <cstdint>
#include <new>
#include <vector>

#ifdef REPLACED
#include <huddle/new.h>
#else
#include <huddle/huddle.h>
#endif

static void *aligned(void *block)
{
    assert(block && reinterpret_cast<uintptr_t>(block) % 256 == 0);
    return block;
}

// 12 blocks of 256 bytes.
static void use_every_form()
{
    const std::align_val_t alignment{256};
    operator delete(operator new(256));
    operator delete(operator new(256), 256);
    operator delete(operator new(256, std::nothrow), std::nothrow);
    operator delete[](operator new[](256));
    operator delete[](operator new[](256), 256);
    operator delete[](operator new[](256, std::nothrow), std::nothrow);
    operator delete(aligned(operator new(256, alignment)), alignment);
    operator delete(aligned(operator new(256, alignment)), 256, alignment);
    operator delete(aligned(operator new(256, alignment, std::nothrow)), alignment, std::nothrow);
    operator delete[](aligned(operator new[](256, alignment)), alignment);
    operator delete[](aligned(operator new[](256, alignment)), 256, alignment);
    operator delete[](aligned(operator new[](256, alignment, std::nothrow)), alignment,
                      std::nothrow);
}

static int handler_calls;
static volatile size_t too_much = SIZE_MAX / 2;

static void run_out_of_memory()
{
    std::set_new_handler([] {
        if (++handler_calls == 3)
            std::set_new_handler(nullptr);
    });
    try {
        operator delete(operator new(too_much));
        assert(false);
    } catch (const std::bad_alloc &) {
        assert(handler_calls == 3);
    }
    std::set_new_handler([] { throw std::bad_alloc(); });
    assert(!operator new[](too_much, std::nothrow));
}

int main(int argc, char **)
{
    if (argc > 1)
        run_out_of_memory();
    {
        HUDDLE_MEMORY_ZONE("forms");
        use_every_form();
    }
    HUDDLE_MEMORY_ZONE("vectors");
    for (size_t i = 0; i < 100000; i++) // enough to fill many blocks of events
        std::vector<char> bytes(1 + i % 199);
}
