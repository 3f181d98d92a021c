find_package(nlohmann_json REQUIRED)

tunectl_test(program_unit_test LABEL unit SOURCES program_log_test.cc stable_text_test.cc timetable_test.cc
  LIBRARIES client)

tunectl_test(program_test LABEL end-to-end
  SOURCES ../service/site.cc build_test.cc cpp_test.cc optimize_test.cc own_data_test.cc profile_test.cc
  LIBRARIES base nlohmann_json::nlohmann_json
  PROGRAMS tunectl tune-engine tune-runner tune-server tune-worker)
if(TARGET tune-fortran)
  target_sources(program_test PRIVATE fortran_callees_test.cc fortran_test.cc)
  set_source_files_properties(fortran_callees_test.cc fortran_test.cc PROPERTIES UNITY_GROUP top)
  add_dependencies(program_test tune-fortran)
endif()
