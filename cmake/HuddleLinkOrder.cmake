# SPDX-License-Identifier: 0BSD
#
#   huddle_link_order(TARGET FILE)
#
# Links a program or a shared library in the order of FILE, a <Module>.linkorder.txt, with all that
# `huddle optimize` kept beside it, and again whenever any of that changes. The target, and the
# project's libraries that go into it, are compiled with a section for each function, and for each
# variable if data is kept. This file and link-in-order can be copied into any project.
include_guard(GLOBAL)
cmake_policy(VERSION 3.22)

function(huddle_link_order target file)
  if(NOT TARGET ${target})
    message(FATAL_ERROR "huddle_link_order: there is no target ${target}. Add it first.")
  endif()
  get_target_property(type ${target} TYPE)
  if(NOT type MATCHES "^(EXECUTABLE|SHARED_LIBRARY|MODULE_LIBRARY)$")
    message(FATAL_ERROR "huddle_link_order: ${target} is not linked. "
      "Name the program or the shared library that it goes into.")
  endif()
  cmake_path(ABSOLUTE_PATH file NORMALIZE)
  if(file MATCHES "\\.linkorder\\.(ld|gold)$")
    message(FATAL_ERROR "huddle_link_order: ${file} is for one linker only. "
      "Name the .linkorder.txt beside it.")
  elseif(NOT EXISTS "${file}")
    message(FATAL_ERROR "huddle_link_order: ${file} does not exist. "
      "Write it with `huddle optimize` or `huddle order`, and add this line afterwards.")
  endif()
  set_property(TARGET ${target} APPEND PROPERTY LINK_DEPENDS "${file}")

  set(flags -ffunction-sections)
  if(MSVC)
    set(flags /Gy)
  endif()
  if(APPLE)
    target_link_options(${target} PRIVATE "SHELL:-Xlinker -order_file -Xlinker \"${file}\"")
  elseif(MINGW AND CMAKE_C_COMPILER_ID MATCHES Clang OR MINGW AND CMAKE_CXX_COMPILER_ID MATCHES Clang)
    target_link_options(${target} PRIVATE "LINKER:-Xlink=/ORDER:@${file}")
  elseif(MINGW OR CYGWIN)
    message(WARNING "huddle_link_order: ${target} stays unordered, as GNU ld takes no order file "
      "for Windows. Build with Clang and lld.")
  elseif(WIN32)
    target_link_options(${target} PRIVATE "LINKER:/ORDER:@${file}" LINKER:/INCREMENTAL:NO)
  elseif(ANDROID OR CMAKE_HOST_WIN32) # there may be no sh to ask the linker with
    target_link_options(${target} PRIVATE
      "SHELL:-Xlinker \"--symbol-ordering-file=${file}\"" LINKER:--no-warn-symbol-ordering)
  else()
    _huddle_at_the_end(_huddle_add_launcher ${target} "${file}")
    _huddle_follow_kept_files(${target} "${file}" has_data)
    if(has_data)
      list(APPEND flags -fdata-sections)
    endif()
  endif()
  if(NOT APPLE) # whose linker splits objects by symbol
    _huddle_at_the_end(_huddle_add_compile_flags ${target} ${flags})
  endif()
endfunction()

# A file that comes or goes is noticed by the glob, and changes a list that the link depends on.
function(_huddle_follow_kept_files target file has_data)
  string(REGEX REPLACE "(\\.linkorder)?\\.[^./]*$" "" stem "${file}")
  string(REGEX REPLACE "[][*?]" "[\\0]" pattern "${stem}")
  set(suffixes .linkorder.techniques .linkorder.data .linkorder.fdata.gz
    .linkorder.namesakes .readahead.c .hugepages.c)
  list(TRANSFORM suffixes PREPEND "${pattern}" OUTPUT_VARIABLE patterns)
  file(GLOB kept CONFIGURE_DEPENDS ${patterns})
  set(listing "${CMAKE_BINARY_DIR}/CMakeFiles/${target}.huddle-files")
  file(CONFIGURE OUTPUT "${listing}" CONTENT "@kept@\n" @ONLY)
  set_property(TARGET ${target} APPEND PROPERTY LINK_DEPENDS "${listing}" ${kept})

  set(data "")
  set(techniques "${stem}.linkorder.techniques")
  if(EXISTS "${techniques}")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${techniques}")
    file(STRINGS "${techniques}" data REGEX "^[ \t]*[Dd][Aa][Tt][Aa][ \t]*$")
  endif()
  set(${has_data} "${data}" PARENT_SCOPE)
endfunction()

# Libraries and launchers may still be added after huddle_link_order().
function(_huddle_at_the_end)
  list(JOIN ARGV "]==] [==[" call)
  cmake_language(EVAL CODE
    "cmake_language(DEFER DIRECTORY [==[${CMAKE_SOURCE_DIR}]==] CALL [==[${call}]==])")
endfunction()

# Only the finished link command tells which linker it runs.
function(_huddle_add_launcher target file)
  set(script "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/link-in-order")
  foreach(language C CXX OBJC OBJCXX)
    get_property(launcher TARGET ${target} PROPERTY ${language}_LINKER_LAUNCHER)
    set_property(TARGET ${target} PROPERTY ${language}_LINKER_LAUNCHER
      sh "${script}" "${file}" ${launcher})
  endforeach()
endfunction()

function(_huddle_add_compile_flags module)
  set(pending ${module})
  set(seen "")
  while(NOT pending STREQUAL "")
    list(POP_FRONT pending target)
    if(NOT TARGET "${target}" OR target IN_LIST seen)
      continue()
    endif()
    list(APPEND seen ${target})
    get_property(real TARGET ${target} PROPERTY ALIASED_TARGET)
    get_property(type TARGET ${target} PROPERTY TYPE)
    get_property(is_imported TARGET ${target} PROPERTY IMPORTED)
    if(real)
      list(APPEND pending ${real})
      continue()
    elseif(NOT is_imported AND (target STREQUAL module OR type MATCHES "STATIC|OBJECT"))
      foreach(flag ${ARGN})
        target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:C,CXX,OBJC,OBJCXX>:${flag}>")
      endforeach()
    endif()
    # Any word may be a target, even inside a generator expression.
    foreach(property LINK_LIBRARIES INTERFACE_LINK_LIBRARIES SOURCES)
      get_property(text TARGET ${target} PROPERTY ${property})
      if(property STREQUAL "SOURCES")
        list(FILTER text INCLUDE REGEX TARGET_OBJECTS)
      endif()
      string(REGEX MATCHALL "[A-Za-z0-9_.+-]+(::[A-Za-z0-9_.+-]+)*" words "${text}")
      list(APPEND pending ${words})
    endforeach()
  endwhile()
endfunction()
