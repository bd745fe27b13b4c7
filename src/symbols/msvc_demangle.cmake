# MSVC's names are undecorated by LLVM's Demangle library, if it and a C++ compiler are there.
include(CheckLanguage)
check_language(CXX)
file(GLOB llvm_roots /usr/lib/llvm-* /usr/lib64/llvm*)
find_library(LLVM_DEMANGLE_LIBRARY libLLVMDemangle.a PATHS ${llvm_roots} PATH_SUFFIXES lib lib64)
cmake_path(GET LLVM_DEMANGLE_LIBRARY PARENT_PATH llvm_libraries)
find_path(LLVM_INCLUDE_DIR llvm/Demangle/Demangle.h PATHS ${llvm_libraries}/../include NO_DEFAULT_PATH)
if(CMAKE_CXX_COMPILER)
  execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=libstdc++.a
    OUTPUT_VARIABLE cxx_library OUTPUT_STRIP_TRAILING_WHITESPACE)
endif()
if(NOT LLVM_DEMANGLE_LIBRARY OR NOT LLVM_INCLUDE_DIR OR NOT IS_ABSOLUTE "${cxx_library}")
  message(NOTICE "Without LLVM's libLLVMDemangle.a and libstdc++.a, MSVC's names stay decorated")
  return()
endif()

# Compiled apart, so that only its calls of realloc are wrapped, and linked statically.
set(shim ${CMAKE_CURRENT_LIST_DIR}/msvc_demangle.cpp)
add_custom_command(OUTPUT msvc_demangle.o DEPENDS ${shim}
  COMMAND ${CMAKE_CXX_COMPILER} -std=c++17 -O2 -fPIC -fno-exceptions -Wall -Wextra
    -I ${CMAKE_CURRENT_SOURCE_DIR} -I ${LLVM_INCLUDE_DIR} -o msvc_demangle.o
    -r -nostdlib -Wl,--wrap=realloc ${shim} ${LLVM_DEMANGLE_LIBRARY})
target_sources(huddle-core PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/msvc_demangle.o)
target_link_libraries(huddle-core PUBLIC ${cxx_library})
target_link_options(huddle-core PUBLIC -static-libgcc LINKER:--gc-sections)
set_source_files_properties(symbols/demangle.c PROPERTIES COMPILE_DEFINITIONS HAVE_MSVC_DEMANGLE)
