if(TARGET tune-fortran)
  tunectl_test(fortran_test LABEL correctness
    SOURCES cases_test.cc reading_test.cc
    LIBRARIES base engine_child
    PROGRAMS tune-engine tune-fortran)
endif()
