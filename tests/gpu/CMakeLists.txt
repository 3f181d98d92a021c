# A program finds it in place of NVIDIA's libraries when this folder is in LD_LIBRARY_PATH.
set(stand_in_folder ${CMAKE_CURRENT_BINARY_DIR}/stand_in)
add_library(gpu_stand_in SHARED stand_in/arithmetic.cc stand_in/driver.cc stand_in/execution.cc stand_in/ptx.cc)
tunectl_compile_by_folder(gpu_stand_in)
target_include_directories(gpu_stand_in PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_options(gpu_stand_in PRIVATE -O2 -Wall -Wextra -Wno-missing-field-initializers -ffp-contract=off)
set_target_properties(gpu_stand_in PROPERTIES
  OUTPUT_NAME cuda SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY ${stand_in_folder})
file(MAKE_DIRECTORY ${stand_in_folder})
file(CREATE_LINK libcuda.so.1 ${stand_in_folder}/libnvidia-ml.so.1 SYMBOLIC)

add_library(gpu_driver_choice INTERFACE)
target_compile_definitions(gpu_driver_choice INTERFACE TUNECTL_STAND_IN_FOLDER="${stand_in_folder}")
add_dependencies(gpu_driver_choice gpu_stand_in)

find_package(nlohmann_json REQUIRED)
foreach(share RANGE 7)
  list(APPEND random_shares Gpu/RandomKernels.AgreeWithTheirOriginals/${share}=80)
endforeach()
tunectl_test(gpu_test LABEL gpu
  SOURCES commands_test.cc random_test.cc runtime_test.cc steps_test.cc ../service/site.cc
  LIBRARIES base codegen compiler_support gpu_driver_choice splice transport nlohmann_json::nlohmann_json
  PROGRAMS tunectl tune-engine tune-runner tune-server tune-worker
  LONG ${random_shares})
