add_library(random_driver STATIC driver.c fences.c)
target_compile_options(random_driver PRIVATE -O2 -Wall -Wextra -fPIC)

tunectl_library(random_nests
  SOURCES blind_recipe.cc build.cc campaign.cc comparison.cc cpp_form.cc fortran_form.cc
          nest.cc pipeline.cc program.cc values.cc
  PRIVATE base clang_libraries codegen fortran frontend model search splice transform
  PRECOMPILED tests)
target_compile_definitions(random_nests
  PRIVATE TUNECTL_DRIVER_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}"
          TUNECTL_BIN_DIR="${CMAKE_RUNTIME_OUTPUT_DIRECTORY}"
          TUNECTL_DRIVER_LIBRARY="$<TARGET_FILE:random_driver>")
add_dependencies(random_nests random_driver)

add_executable(random-nests main.cc)
target_compile_options(random-nests PRIVATE -O0)
target_link_libraries(random-nests PRIVATE base gpu_driver_choice random_nests)
set_target_properties(random-nests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

tunectl_test(random_test LABEL correctness SOURCES random_test.cc LIBRARIES random_nests
  LONG RandomNests.AgreeWithTheirOriginalsUnderEveryKindOfStep=75)
