# Run by cpack on the staged tree: makes it what Debian expects.
if(NOT CPACK_GENERATOR STREQUAL "DEB")
  return()
endif()

# Without the first, cpack would make a package that lists no dependencies.
find_program(shlibdeps dpkg-shlibdeps)
find_program(file file)
if(NOT shlibdeps OR NOT file)
  message(FATAL_ERROR "A .deb needs dpkg-shlibdeps and file.\n"
    "Run `apt-get install dpkg-dev file`, or make only the tarball with `cpack -G TGZ`.")
endif()

set(share "${CPACK_TEMPORARY_DIRECTORY}/usr/share")
if(EXISTS "${share}/man")
  file(RENAME "${share}/zsh/site-functions" "${share}/zsh/vendor-completions")
  file(COPY_FILE "${share}/doc/huddle/LICENSE" "${share}/doc/huddle/copyright")
  execute_process(COMMAND gzip -9n "${share}/man/man1/huddle.1" COMMAND_ERROR_IS_FATAL ANY)
endif()
