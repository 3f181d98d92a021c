tunectl_test(timing_test LABEL unit
  SOURCES machine_code_test.cc reduction_test.cc rotation_test.cc timing_test.cc
  LIBRARIES jit)
tunectl_test(runner_test LABEL correctness
  SOURCES inputs_test.cc runner_client.cc user_build_test.cc verification_test.cc
  LIBRARIES ir messages
  PROGRAMS tune-runner)
tunectl_test(fusing_test LABEL correctness
  SOURCES fusing_test.cc
  LIBRARIES engine_child
  PROGRAMS tune-engine tune-runner)
tunectl_test(capture_test LABEL correctness
  SOURCES capture_test.cc
  LIBRARIES engine_child preload
  PROGRAMS tune-engine tune-runner)
# A program looks for its children beside itself.
set_target_properties(capture_test fusing_test PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
