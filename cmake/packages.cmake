# What `cpack` makes: a tarball and a Debian package.
set(CPACK_GENERATOR TGZ DEB)
set(CPACK_PACKAGE_VERSION ${HUDDLE_VERSION})
set(CPACK_PACKAGE_FILE_NAME huddle-${HUDDLE_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_CONTACT "The huddle maintainers <maintainers@huddle.invalid>" CACHE STRING
  "Who answers for the packages")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "makes native programs start faster by relinking them")
set(CPACK_PACKAGE_DESCRIPTION "\
huddle records the binary that you ship, puts the functions that run next to
each other through your unedited build, measures old against new, and keeps
the result only if it is better. It also profiles time, memory and Vulkan
frames, and includes libhuddle for marking them up.")
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_PRE_BUILD_SCRIPTS ${CMAKE_CURRENT_LIST_DIR}/debian.cmake)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# cpack could write these, but would warn of each of the tool's private libraries.
set(control ${PROJECT_BINARY_DIR}/debian)
file(CONFIGURE OUTPUT ${control}/shlibs CONTENT "libhuddle 0 huddle (>= ${HUDDLE_VERSION})\n")
file(CONFIGURE OUTPUT ${control}/triggers CONTENT "activate-noawait ldconfig\n")
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${control}/shlibs ${control}/triggers)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "binutils")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "lld, spirv-cross, spirv-tools, xdg-utils")
include(CPack)
