function(packaging_test name)
  add_test(NAME Packaging.${name} COMMAND ${ARGN} WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(Packaging.${name} PROPERTIES LABELS packaging COST 40)
endfunction()

packaging_test(MovedInstallationTunesAndNamesMissingParts ./installation ${PROJECT_BINARY_DIR})
packaging_test(DebsHaveTheirFilesAndDependencies ./debs ${PROJECT_BINARY_DIR})
packaging_test(ArchiveUsesItsOwnParts ./archive ${assemble_archive})
