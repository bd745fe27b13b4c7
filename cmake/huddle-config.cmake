# What find_package(huddle) loads.
include("${CMAKE_CURRENT_LIST_DIR}/huddle-targets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/HuddleLinkOrder.cmake")
