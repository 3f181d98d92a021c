# Loaded into clang-tidy, which supplies Clang's symbols.
add_library(tidy_scope MODULE EXCLUDE_FROM_ALL tidy_scope.cc)
target_include_directories(tidy_scope SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
set_target_properties(tidy_scope PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lint)
