add_library(fixture OBJECT fixture.c)
target_link_libraries(fixture PUBLIC huddle-core PkgConfig::CMOCKA)
target_compile_definitions(fixture PRIVATE
  SOURCE_FOLDER="${PROJECT_SOURCE_DIR}" BUILD_FOLDER="${PROJECT_BINARY_DIR}")

add_subdirectory(fuzz)
add_subdirectory(programs/gpu)

file(GLOB suites CONFIGURE_DEPENDS test_*.c)
foreach(source ${suites})
  get_filename_component(suite ${source} NAME_WE)
  add_executable(${suite} ${source})
  target_link_libraries(${suite} PRIVATE fixture)
  add_dependencies(${suite} huddle gpu-programs huddle-static huddle-shared huddle-recorder)
  add_test(NAME ${suite} COMMAND ${suite})
  set_tests_properties(${suite} PROPERTIES TIMEOUT 600)
endforeach()

add_dependencies(test_fuzz fuzz-replay)

# A fresh build has no timings by which to start the longest suites first.
set_tests_properties(test_optimize test_trial PROPERTIES COST 100)
set_tests_properties(test_record_windows test_relink test_view test_zones PROPERTIES COST 30)

# test_view takes every route through the sanitizers, so the browser need not.
file(GLOB browser_suites CONFIGURE_DEPENDS browser/*.test.js)
if(NOT HUDDLE_SANITIZE)
  foreach(source ${browser_suites})
    get_filename_component(suite ${source} NAME_WE)
    add_test(NAME browser_${suite} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/browser/run ${PROJECT_BINARY_DIR} ${source})
    set_tests_properties(browser_${suite} PROPERTIES TIMEOUT 600 SKIP_RETURN_CODE 77)
  endforeach()
endif()
