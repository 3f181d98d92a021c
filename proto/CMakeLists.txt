# Generates NAME.pb.cc for each NAME.proto, included as "proto/NAME.pb.h", and lists them in OUT.
function(generate_messages out)
  foreach(name IN LISTS ARGN)
    set(stem ${PROJECT_BINARY_DIR}/proto/${name})
    add_custom_command(
      OUTPUT ${stem}.pb.cc ${stem}.pb.h
      COMMAND protobuf::protoc -I ${PROJECT_SOURCE_DIR} --cpp_out ${PROJECT_BINARY_DIR}
              ${CMAKE_CURRENT_SOURCE_DIR}/${name}.proto
      DEPENDS ${name}.proto)
    list(APPEND sources ${stem}.pb.cc)
  endforeach()
  set(${out} ${sources} PARENT_SCOPE)
endfunction()

generate_messages(message_sources fortran kernel roofline analysis profile iteration_space engine runner)
add_library(messages STATIC ${message_sources})
target_include_directories(messages SYSTEM PUBLIC ${PROJECT_BINARY_DIR})
target_link_libraries(messages PUBLIC protobuf::libprotobuf)
target_compile_options(messages PRIVATE -pthread)  # As the precompiled headers have it.
tunectl_use_precompiled(messages messages)

generate_messages(tree_sources fortran_tree)
tunectl_library(fortran_tree SOURCES ${tree_sources} PUBLIC protobuf::libprotobuf PRECOMPILED messages)
target_include_directories(fortran_tree SYSTEM PUBLIC ${PROJECT_BINARY_DIR})

tunectl_library(objective SOURCES objective.cc PUBLIC base messages PRECOMPILED messages)
tunectl_library(build_command SOURCES build_command.cc PUBLIC base messages
  PRECOMPILED messages)
tunectl_library(roofline SOURCES roofline.cc PUBLIC base messages PRECOMPILED messages)
tunectl_library(engine_child SOURCES engine_child.cc runner_child.cc PUBLIC base messages
  PRECOMPILED messages)

generate_messages(record_sources service)
tunectl_library(records SOURCES ${record_sources} address.cc records.cc user_compiler.cc
  PUBLIC build_command objective
  PRECOMPILED messages)

generate_messages(build_sources build)
tunectl_library(build_records SOURCES ${build_sources} PUBLIC records PRECOMPILED messages)

file(GLOB_RECURSE generator_sources CONFIGURE_DEPENDS
  ${PROJECT_SOURCE_DIR}/compiler/*.cc ${PROJECT_SOURCE_DIR}/compiler/*.h)
list(JOIN generator_sources "\n" listed)
file(GENERATE OUTPUT generator_sources.txt CONTENT "${listed}\n")
add_custom_command(
  OUTPUT generator.cc
  COMMAND ${CMAKE_COMMAND} -DSOURCES=generator_sources.txt -DOUTPUT=generator.cc
          -P ${PROJECT_SOURCE_DIR}/cmake/HashGenerator.cmake
  DEPENDS ${generator_sources})
tunectl_library(generator SOURCES ${CMAKE_CURRENT_BINARY_DIR}/generator.cc)

pkg_check_modules(grpc REQUIRED IMPORTED_TARGET grpc++)
find_program(GRPC_PLUGIN grpc_cpp_plugin REQUIRED)
set(stubs ${PROJECT_BINARY_DIR}/proto/service.grpc.pb)
add_custom_command(
  OUTPUT ${stubs}.cc ${stubs}.h
  COMMAND protobuf::protoc -I ${PROJECT_SOURCE_DIR} --grpc_out ${PROJECT_BINARY_DIR}
          --plugin=protoc-gen-grpc=${GRPC_PLUGIN} ${CMAKE_CURRENT_SOURCE_DIR}/service.proto
  DEPENDS service.proto)
tunectl_library(transport SOURCES ${stubs}.cc transport.cc PUBLIC records PkgConfig::grpc
  PRECOMPILED unoptimised)
