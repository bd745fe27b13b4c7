# Code that runs inside other people's programs: libc only, and never sanitized.
add_library(huddle-build-hook MODULE build-hook/hook.c build-hook/tools.c)
target_link_libraries(huddle-build-hook PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(huddle-build-hook PROPERTIES
  C_VISIBILITY_PRESET hidden
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
install(TARGETS huddle-build-hook LIBRARY DESTINATION lib/huddle)

add_library(huddle-recorder STATIC recorder/huddle_recorder.c)
target_include_directories(huddle-recorder PUBLIC ${CMAKE_CURRENT_SOURCE_DIR}/../include)
set_target_properties(huddle-recorder PROPERTIES
  POSITION_INDEPENDENT_CODE ON
  ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
install(TARGETS huddle-recorder ARCHIVE DESTINATION lib)
install(DIRECTORY recorder/ DESTINATION share/huddle)
install(FILES LICENSE DESTINATION share/huddle)
install(FILES ../include/huddle/recorder.h DESTINATION include/huddle)
