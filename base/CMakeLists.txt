pkg_check_modules(seccomp REQUIRED IMPORTED_TARGET libseccomp)
tunectl_library(base
  SOURCES child.cc confinement.cc cuda_libraries.cc descriptor.cc error.cc file_lock.cc files.cc framing.cc hash.cc host.cc
          pattern.cc process.cc program_stamp.cc quantities.cc spawn.cc user_folders.cc
  PUBLIC protobuf::libprotobuf
  PRIVATE OpenSSL::Crypto PkgConfig::seccomp ${CMAKE_DL_LIBS}
  PRECOMPILED messages)
set_source_files_properties(host.cc PROPERTIES
  COMPILE_DEFINITIONS TUNECTL_VERSION="${PROJECT_VERSION}")

find_package(CLI11 REQUIRED)
tunectl_library(manual SOURCES manual.cc PUBLIC base PRIVATE CLI11::CLI11
  PRECOMPILED unoptimised)
tunectl_library(daemon SOURCES daemon.cc PUBLIC base spdlog::spdlog PRIVATE CLI11::CLI11 manual
  PRECOMPILED unoptimised)
