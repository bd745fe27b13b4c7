# Puts cmake/link-in-order in the binary, for kept_link.c to write out.
set(launcher ${PROJECT_SOURCE_DIR}/cmake/link-in-order)
file(CONFIGURE OUTPUT link_in_order.S CONTENT "\
  .section .rodata
  .globl link_in_order_text
link_in_order_text: .incbin \"${launcher}\"
  .byte 0
  .section .note.GNU-stack, \"\", %progbits
")
target_sources(huddle-core PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/link_in_order.S)
set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/link_in_order.S PROPERTIES OBJECT_DEPENDS ${launcher})
