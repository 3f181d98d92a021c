include(GoogleTest)

add_library(project_options INTERFACE)
target_include_directories(project_options INTERFACE ${PROJECT_SOURCE_DIR})
target_compile_options(project_options INTERFACE
  -Wall -Wextra -Wno-missing-field-initializers -pthread
  "$<$<CXX_COMPILER_ID:Clang>:SHELL:-Xclang -fno-pch-timestamp>")
target_link_libraries(project_options INTERFACE fmt::fmt)

# Compiles a target's sources a subfolder at a time, with all below it. Most of a file's cost is in
# the headers that it shares with its neighbours. So names that are private to files must differ there.
function(tunectl_compile_by_folder name)
  get_target_property(sources ${name} SOURCES)
  foreach(source IN LISTS sources)
    cmake_path(ABSOLUTE_PATH source NORMALIZE)
    cmake_path(RELATIVE_PATH source OUTPUT_VARIABLE below)
    set(group top)
    if(below MATCHES "^([a-z_]+)/")
      set(group ${CMAKE_MATCH_1})
    endif()
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
  endforeach()
  set_target_properties(${name} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
endfunction()

# tunectl_library(NAME [SOURCES ...] [EXCEPT patterns] [PUBLIC libraries] [PRIVATE libraries]
#                 [PRECOMPILED set])
# Without SOURCES, it takes all in this folder and below, but for those whose paths match EXCEPT.
function(tunectl_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "PRECOMPILED" "SOURCES;EXCEPT;PUBLIC;PRIVATE")
  if(NOT arg_SOURCES)
    file(GLOB_RECURSE arg_SOURCES RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS *.cc)
    foreach(pattern IN LISTS arg_EXCEPT)
      list(FILTER arg_SOURCES EXCLUDE REGEX "^${pattern}")
    endforeach()
  endif()
  add_library(${name} STATIC ${arg_SOURCES})
  tunectl_compile_by_folder(${name})
  target_link_libraries(${name} PUBLIC project_options ${arg_PUBLIC} PRIVATE ${arg_PRIVATE})
  if(arg_PRECOMPILED)
    tunectl_use_precompiled(${name} ${arg_PRECOMPILED})
  endif()
endfunction()

# tunectl_test(NAME LABEL purpose SOURCES ... [LIBRARIES ...] [PROGRAMS executables that it runs]
#              [LONG Suite.Test=SECONDS ...])
# CTest starts the long ones first, so that no core idles at the end of a first run.
function(tunectl_test name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "LABEL" "SOURCES;LIBRARIES;PROGRAMS;LONG")
  add_executable(${name} ${arg_SOURCES})
  tunectl_compile_by_folder(${name})
  target_link_libraries(${name} PRIVATE project_options ${arg_LIBRARIES} GTest::gmock GTest::gtest_main)
  tunectl_use_precompiled(${name} tests)
  target_compile_definitions(${name} PRIVATE
    TUNECTL_SOURCE_DIR="${PROJECT_SOURCE_DIR}" TUNECTL_BIN_DIR="${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  if(arg_PROGRAMS)
    add_dependencies(${name} ${arg_PROGRAMS})
  endif()
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST PROPERTIES LABELS ${arg_LABEL})
  if(arg_LONG)
    list(TRANSFORM arg_LONG REPLACE "(.+)=(.+)" "set_tests_properties(\\1 PROPERTIES COST \\2)\n")
    string(JOIN "" costs ${arg_LONG})
    file(GENERATE OUTPUT ${name}_costs.cmake CONTENT "${costs}")
    set_property(DIRECTORY APPEND
      PROPERTY TEST_INCLUDE_FILES ${CMAKE_CURRENT_BINARY_DIR}/${name}_costs.cmake)
  endif()
endfunction()
