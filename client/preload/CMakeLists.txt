# Libraries that tunectl has the loader put into other programs. It carries them in itself.
tunectl_library(preload SOURCES captures.cc preload.cc PUBLIC base)
target_compile_definitions(preload PRIVATE TUNECTL_PRELOAD_DIR="${CMAKE_CURRENT_BINARY_DIR}")

set_property(DIRECTORY PROPERTY LINK_OPTIONS "")  # No program of the user's is to load isl.
add_library(hand_over MODULE hand_over.c)
add_library(note_writes MODULE note_writes.c)
target_compile_definitions(note_writes PRIVATE _GNU_SOURCE)
target_link_libraries(note_writes PRIVATE ${CMAKE_DL_LIBS})
add_library(skew_clocks MODULE skew_clocks.c)

# It goes into any program, so it brings no C++ library along. It calls the C library while the
# loader's memory is out of reach, so it is bound at once.
add_library(recorder MODULE recorder/recorder.cc recorder/watch.cc)
target_include_directories(recorder PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_options(recorder PRIVATE -O2 -fno-exceptions -fno-sanitize=all -fvisibility=hidden)
target_link_options(recorder PRIVATE -pthread -fno-sanitize=all LINKER:--as-needed LINKER:-z,now)

foreach(name hand_over note_writes recorder skew_clocks)
  target_compile_options(${name} PRIVATE -Wall -Wextra)
  set_target_properties(${name} PROPERTIES PREFIX "")
  add_dependencies(preload ${name})
  set_property(SOURCE preload.cc APPEND PROPERTY OBJECT_DEPENDS ${CMAKE_CURRENT_BINARY_DIR}/${name}.so)
endforeach()
# ccache would not see that an embedded library has changed.
set_target_properties(preload PROPERTIES UNITY_BUILD OFF CXX_COMPILER_LAUNCHER "")
