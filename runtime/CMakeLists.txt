# Code that runs inside other people's programs: libc only, and never sanitized.
add_library(huddle-recorder STATIC recorder/huddle_recorder.c)
target_include_directories(huddle-recorder PUBLIC ${CMAKE_CURRENT_SOURCE_DIR}/../include)
set_target_properties(huddle-recorder PROPERTIES
  POSITION_INDEPENDENT_CODE ON
  ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
install(TARGETS huddle-recorder ARCHIVE DESTINATION lib)
install(DIRECTORY recorder/ DESTINATION share/huddle)
install(FILES LICENSE DESTINATION share/huddle)

# libhuddle. The static one can go into a shared library, and the shared one is never unloaded.
file(GLOB zones_sources CONFIGURE_DEPENDS zones/*.c)
add_library(huddle-static STATIC ${zones_sources})
add_library(huddle-shared SHARED ${zones_sources})
target_compile_definitions(huddle-shared PRIVATE HUDDLE_IS_SHARED=true)
target_link_options(huddle-shared PRIVATE -Wl,-z,nodelete -Wl,-z,now -Wl,-Bsymbolic-functions)
set_target_properties(huddle-shared PROPERTIES SOVERSION 0)
foreach(library huddle-static huddle-shared)
  target_include_directories(${library} PUBLIC ${CMAKE_CURRENT_SOURCE_DIR}/../include)
  target_link_libraries(${library} PUBLIC -pthread)
  set_target_properties(${library} PROPERTIES
    OUTPUT_NAME huddle
    C_VISIBILITY_PRESET hidden
    POSITION_INDEPENDENT_CODE ON
    ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
endforeach()
install(TARGETS huddle-static huddle-shared ARCHIVE DESTINATION lib LIBRARY DESTINATION lib)
install(DIRECTORY ../include/huddle DESTINATION include)

# The rest is for the tool to preload.
if(NOT HUDDLE_HAS_TOOL)
  return()
endif()

add_library(huddle-build-hook MODULE build-hook/hook.c build-hook/tools.c)
target_link_libraries(huddle-build-hook PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(huddle-build-hook PROPERTIES
  C_VISIBILITY_PRESET hidden
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
install(TARGETS huddle-build-hook LIBRARY DESTINATION lib/huddle)

# What `record --heap` preloads. Without -fno-builtin, a compiler may turn one of the malloc family
# into a call of another.
file(GLOB heap_sources CONFIGURE_DEPENDS heap/*.c heap/*.S)
set(heap_exports ${CMAKE_CURRENT_SOURCE_DIR}/heap/exports.map)
add_library(huddle-heap MODULE ${heap_sources} ${zones_sources})
set_source_files_properties(heap/malloc.c PROPERTIES COMPILE_OPTIONS -fno-builtin)
target_compile_definitions(huddle-heap PRIVATE HUDDLE_IS_SHARED=true)
target_include_directories(huddle-heap PRIVATE ${CMAKE_CURRENT_SOURCE_DIR}/../include)
target_link_libraries(huddle-heap PRIVATE -pthread ${CMAKE_DL_LIBS})
target_link_options(huddle-heap PRIVATE
  -Wl,-z,nodelete -Wl,-z,now -Wl,-Bsymbolic-functions -Wl,--version-script=${heap_exports}
  -Wl,-z,initfirst -Wl,-init=huddle_heap_start)
set_target_properties(huddle-heap PROPERTIES
  C_VISIBILITY_PRESET hidden
  LINK_DEPENDS ${heap_exports}
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
install(TARGETS huddle-heap LIBRARY DESTINATION lib/huddle)
