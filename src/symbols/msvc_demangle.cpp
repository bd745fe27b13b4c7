#include "symbols/msvc_demangle.h"

#include <llvm/Config/llvm-config.h>
#include <llvm/Demangle/Demangle.h>

char *msvc_demangle(const char *name)
{
    auto as_on_other_platforms =
        llvm::MSDemangleFlags(llvm::MSDF_NoAccessSpecifier | llvm::MSDF_NoCallingConvention |
                              llvm::MSDF_NoReturnType | llvm::MSDF_NoMemberType);
#if LLVM_VERSION_MAJOR >= 17
    return llvm::microsoftDemangle(name, nullptr, nullptr, as_on_other_platforms);
#else
    return llvm::microsoftDemangle(name, nullptr, nullptr, nullptr, nullptr, as_on_other_platforms);
#endif
}
