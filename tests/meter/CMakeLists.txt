tunectl_test(meter_test LABEL unit
  SOURCES checkup_test.cc counters_test.cc energy_test.cc
  LIBRARIES meter seccomp)
