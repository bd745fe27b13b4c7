#include "symbols/msvc_demangle.h"

#include <csetjmp>
#include <cstdlib>
#include <llvm/Config/llvm-config.h>
#include <llvm/Demangle/Demangle.h>

static thread_local std::jmp_buf too_long;

// LLVM has no limit of its own. Only its calls come here: see msvc_demangle.cmake.
extern "C" void *__real_realloc(void *block, size_t size);
extern "C" void *__wrap_realloc(void *block, size_t size)
{
    if (size <= DEMANGLED_MOST_BYTES)
        return __real_realloc(block, size);
    std::free(block);
    std::longjmp(too_long, 1);
}

char *msvc_demangle(const char *name)
{
    if (setjmp(too_long))
        return nullptr;
    auto as_on_other_platforms =
        llvm::MSDemangleFlags(llvm::MSDF_NoAccessSpecifier | llvm::MSDF_NoCallingConvention |
                              llvm::MSDF_NoReturnType | llvm::MSDF_NoMemberType);
#if LLVM_VERSION_MAJOR >= 17
    return llvm::microsoftDemangle(name, nullptr, nullptr, as_on_other_platforms);
#else
    return llvm::microsoftDemangle(name, nullptr, nullptr, nullptr, nullptr, as_on_other_platforms);
#endif
}
