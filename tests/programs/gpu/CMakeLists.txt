# Vulkan programs for the tests and bench/gpu, which go to build/gpu with their shaders.
add_custom_target(gpu-programs ALL)
find_package(Vulkan 1.3 QUIET)
find_program(GLSLANG glslangValidator)
if(NOT Vulkan_FOUND OR NOT GLSLANG)
  return()
endif()
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/gpu)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/gpu)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/gpu)

file(GLOB shaders CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/shaders
  shaders/*.vert shaders/*.frag shaders/*.comp)
file(GLOB includes CONFIGURE_DEPENDS shaders/*.glsl)
foreach(shader ${shaders})
  set(module ${PROJECT_BINARY_DIR}/gpu/${shader}.spv)
  add_custom_command(OUTPUT ${module} DEPENDS shaders/${shader} ${includes}
    COMMAND ${GLSLANG} --quiet -V -g -o ${module} ${shader}
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/shaders)
  list(APPEND modules ${module})
endforeach()
add_custom_target(gpu-shaders DEPENDS ${modules})

file(GLOB kit CONFIGURE_DEPENDS kit/*.c)
add_library(gpu-kit STATIC ${kit})
target_link_libraries(gpu-kit PUBLIC Vulkan::Vulkan m pthread)
add_dependencies(gpu-kit gpu-shaders)

file(GLOB programs CONFIGURE_DEPENDS *.c)
foreach(source ${programs})
  get_filename_component(program ${source} NAME_WE)
  add_executable(gpu-${program} ${source})
  set_target_properties(gpu-${program} PROPERTIES OUTPUT_NAME ${program})
  target_link_libraries(gpu-${program} PRIVATE gpu-kit)
  add_dependencies(gpu-programs gpu-${program})
endforeach()

# What goes between a program, or the layer under test, and the system.
foreach(library mock screen)
  file(GLOB sources CONFIGURE_DEPENDS beneath/${library}*.c)
  add_library(gpu-${library} MODULE ${sources})
  set_target_properties(gpu-${library} PROPERTIES OUTPUT_NAME ${library})
  target_link_libraries(gpu-${library} PRIVATE Vulkan::Headers ${CMAKE_DL_LIBS})
  add_dependencies(gpu-programs gpu-${library})
endforeach()
configure_file(beneath/mock.json ${PROJECT_BINARY_DIR}/gpu/mock.json COPYONLY)
