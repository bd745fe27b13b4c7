find_package(PkgConfig REQUIRED)
pkg_check_modules(LIBRARIES REQUIRED IMPORTED_TARGET libdw libelf libzstd libxxhash zlib jansson libmd libpng)
find_library(IBERTY_LIBRARY iberty REQUIRED)
find_library(ZYDIS_LIBRARY Zydis REQUIRED)
find_library(CIVETWEB_LIBRARY civetweb REQUIRED)
find_path(STB_INCLUDE_DIR stb/stb_ds.h REQUIRED)

# Each layer uses only those before it; tests/test_project.c holds them to that.
set(layers base symbols capture record import order link measure analyze export trial view)
list(TRANSFORM layers APPEND /*.c OUTPUT_VARIABLE patterns)
file(GLOB core_sources CONFIGURE_DEPENDS ${patterns})
file(GLOB cli_sources CONFIGURE_DEPENDS cli/*.c)

add_library(huddle-core STATIC ${core_sources} record/x86_64_count.S record/x86_64_trace.S)
target_include_directories(huddle-core PUBLIC . ${PROJECT_SOURCE_DIR}/runtime ${PROJECT_SOURCE_DIR})
target_include_directories(huddle-core SYSTEM PUBLIC ${STB_INCLUDE_DIR})
target_link_libraries(huddle-core PUBLIC PkgConfig::LIBRARIES ${IBERTY_LIBRARY} ${ZYDIS_LIBRARY}
  ${CIVETWEB_LIBRARY} m util -pthread)
include(symbols/msvc_demangle.cmake)
include(view/web_files.cmake)
if(HUDDLE_SANITIZE)
  target_compile_options(huddle-core PUBLIC
    -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
  target_link_options(huddle-core PUBLIC -fsanitize=address,undefined)
  set_source_files_properties(base/stb_ds.c PROPERTIES COMPILE_OPTIONS -fno-sanitize=undefined)
endif()

add_executable(huddle ${cli_sources})
target_compile_definitions(huddle PRIVATE HUDDLE_VERSION="${PROJECT_VERSION}")
target_link_libraries(huddle PRIVATE huddle-core)
set_target_properties(huddle PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
add_dependencies(huddle huddle-build-hook huddle-heap huddle-launch)
install(TARGETS huddle)

add_executable(huddle-launch launch_main.c base/launch.c)
target_include_directories(huddle-launch PRIVATE .)
set_target_properties(huddle-launch PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
install(TARGETS huddle-launch RUNTIME DESTINATION lib/huddle)
