tunectl_library(compiler_support SOURCES outcome.cc
  PUBLIC random_nests
  PRIVATE base codegen splice)
tunectl_use_precompiled(compiler_support isl)

tunectl_test(steps_test LABEL golden SOURCES c_printer_test.cc recipe_test.cc copies_test.cc stages_test.cc steps_test.cc
  unblock_test.cc
  LIBRARIES base codegen compiler_support)
tunectl_test(refusals_test LABEL diagnostics SOURCES refusals_test.cc
  LIBRARIES codegen compiler_support)
tunectl_test(hazards_test LABEL correctness SOURCES branches_test.cc hazards_test.cc lanes_test.cc narrow_test.cc
  row_ends_test.cc structs_test.cc work_arrays_test.cc
  LIBRARIES codegen compiler_support splice)
tunectl_test(builds_test LABEL correctness SOURCES builds_test.cc
  LIBRARIES base codegen compiler_support splice)
tunectl_test(forms_test LABEL correctness SOURCES behaviour_test.cc forms_test.cc
  LIBRARIES base codegen compiler_support frontend splice)
