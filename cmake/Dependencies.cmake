find_package(fmt REQUIRED)
find_package(spdlog REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(Protobuf REQUIRED)
find_package(GTest REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(isl REQUIRED IMPORTED_TARGET isl)
pkg_check_modules(gmp REQUIRED IMPORTED_TARGET gmpxx)

# Clang's own CMake package insists on every Clang tool being installed, so name the two libraries.
find_package(LLVM 19.1 REQUIRED CONFIG HINTS /usr/lib/llvm-19)
find_library(CLANG_CPP_LIBRARY clang-cpp HINTS ${LLVM_LIBRARY_DIR} REQUIRED)
add_library(clang_libraries INTERFACE)
target_include_directories(clang_libraries SYSTEM INTERFACE ${LLVM_INCLUDE_DIRS})
target_link_libraries(clang_libraries INTERFACE ${CLANG_CPP_LIBRARY} LLVM)

# libLLVM exports Polly's own copy of isl, of another version, and the library that comes first wins.
add_link_options(${isl_LINK_LIBRARIES})
