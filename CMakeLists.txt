cmake_minimum_required(VERSION 3.22)
project(huddle VERSION 0.1.0 LANGUAGES C ASM)

option(HUDDLE_SANITIZE "Build the tool with AddressSanitizer and UBSan" OFF)
option(HUDDLE_WERROR "Treat warnings as errors" OFF)
option(BUILD_TESTING "Build the tests" ON)

set(CMAKE_C_STANDARD 11)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "" FORCE)
endif()

add_compile_definitions(_GNU_SOURCE)
add_compile_options(
  -Wall -Wextra -Wshadow -Wformat=2 -Wstrict-prototypes -Wmissing-prototypes
  -Wno-missing-field-initializers -Wno-format-nonliteral
  $<$<BOOL:${HUDDLE_WERROR}>:-Werror>)

add_subdirectory(runtime)
add_subdirectory(src)

add_executable(generate-graph EXCLUDE_FROM_ALL bench/graph/generate.c)
target_link_libraries(generate-graph PRIVATE huddle-core)

if(BUILD_TESTING)
  enable_testing()
  add_subdirectory(tests)
endif()
