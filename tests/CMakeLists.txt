find_package(PkgConfig REQUIRED)
pkg_check_modules(CMOCKA REQUIRED IMPORTED_TARGET cmocka)

add_library(fixture OBJECT fixture.c)
target_link_libraries(fixture PUBLIC huddle-core PkgConfig::CMOCKA)
target_compile_definitions(fixture PRIVATE
  SOURCE_FOLDER="${PROJECT_SOURCE_DIR}" BUILD_FOLDER="${PROJECT_BINARY_DIR}")

file(GLOB suites CONFIGURE_DEPENDS test_*.c)
foreach(source ${suites})
  get_filename_component(suite ${source} NAME_WE)
  add_executable(${suite} ${source})
  target_link_libraries(${suite} PRIVATE fixture)
  add_dependencies(${suite} huddle huddle-static huddle-shared huddle-recorder)
  add_test(NAME ${suite} COMMAND ${suite})
  set_tests_properties(${suite} PROPERTIES TIMEOUT 600)
endforeach()
