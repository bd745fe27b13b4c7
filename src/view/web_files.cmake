# Puts the files of web/ in the binary, as the web_files of page.h.
# Styles apply in this order, so that a view's can override those that are shared.
set(web ${PROJECT_SOURCE_DIR}/web)
file(GLOB shared_paths CONFIGURE_DEPENDS ${web}/core/*.css ${web}/widgets/*.css)
file(GLOB_RECURSE web_paths CONFIGURE_DEPENDS ${web}/*.html ${web}/*.css ${web}/*.js)
list(PREPEND web_paths ${shared_paths})
list(REMOVE_DUPLICATES web_paths)
set(rows "")
set(texts "")
foreach(path ${web_paths})
  file(RELATIVE_PATH name ${web} ${path})
  string(MAKE_C_IDENTIFIER ${name} label)
  string(APPEND rows "  .quad name_${label}, text_${label}\n")
  string(APPEND texts "name_${label}: .asciz \"${name}\"\ntext_${label}: .incbin \"${path}\"\n  .byte 0\n")
endforeach()
file(CONFIGURE OUTPUT web_files.S CONTENT "\
  .section .data.rel.ro, \"aw\"
  .balign 8
  .globl web_files
web_files:
${rows}  .quad 0, 0
  .section .rodata
${texts}  .section .note.GNU-stack, \"\", %progbits
")
target_sources(huddle-core PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/web_files.S)
set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/web_files.S PROPERTIES OBJECT_DEPENDS "${web_paths}")
