add_library(fuzz-layer STATIC layer.c ../../gpu-layer/base/spirv.c)
target_include_directories(fuzz-layer PRIVATE ../../gpu-layer)
target_include_directories(fuzz-layer SYSTEM PRIVATE ${STB_INCLUDE_DIR})
target_compile_options(fuzz-layer PRIVATE $<TARGET_PROPERTY:huddle-core,INTERFACE_COMPILE_OPTIONS>)

add_library(fuzz-targets STATIC chunks.c fuzz.c targets.c viewer.c)
target_link_libraries(fuzz-targets PUBLIC huddle-cli fuzz-layer)

add_executable(fuzz-replay replay.c)
target_link_libraries(fuzz-replay PRIVATE fuzz-targets)

# Only for Clang, with the flags that scripts/fuzz gives.
add_executable(huddle-fuzz EXCLUDE_FROM_ALL libfuzzer.c)
target_link_libraries(huddle-fuzz PRIVATE fuzz-targets -fsanitize=fuzzer)
