cmake_minimum_required(VERSION 3.25)
project(tunectl VERSION 0.1.0 LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

include(cmake/Dependencies.cmake)
include(cmake/Targets.cmake)
enable_testing()

# Lowest layer first.
add_subdirectory(base)
add_subdirectory(proto)
add_subdirectory(compiler)
add_subdirectory(search)
add_subdirectory(engine)
add_subdirectory(jit)
add_subdirectory(worker)
add_subdirectory(db)
add_subdirectory(server)
add_subdirectory(client)
add_subdirectory(tests)
