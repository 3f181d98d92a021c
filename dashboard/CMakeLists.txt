find_program(NODE node REQUIRED)
find_program(NPM npm REQUIRED)

set(modules ${CMAKE_CURRENT_SOURCE_DIR}/node_modules/.package-lock.json)
add_custom_command(
  OUTPUT ${modules}
  COMMAND ${NPM} ci --loglevel error
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
  DEPENDS package.json package-lock.json
  COMMENT "Installing the dashboard's npm packages")
add_custom_target(dashboard_modules DEPENDS ${modules})

file(GLOB_RECURSE page_sources CONFIGURE_DEPENDS page/*)
set(bundle ${CMAKE_CURRENT_BINARY_DIR}/bundle.cc)
add_custom_command(
  OUTPUT ${bundle}
  COMMAND ${NODE} bundle.js ${bundle}
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
  DEPENDS bundle.js tsconfig.json ${page_sources} ${modules} dashboard_modules
  COMMENT "Bundling the dashboard")

tunectl_library(dashboard
  SOURCES answers.cc job_kernel.cc page.cc recipe_steps.cc ${bundle}
  PUBLIC engine_child report
  PRIVATE recipe_syntax OpenSSL::Crypto
  PRECOMPILED messages)

tunectl_test(recipe_steps_test LABEL unit SOURCES tests/recipe_steps_test.cc LIBRARIES dashboard)

add_executable(dashboard_seed tests/seed.cc)
target_link_libraries(dashboard_seed PRIVATE db)
tunectl_use_precompiled(dashboard_seed tests)
set_target_properties(dashboard_seed PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

foreach(label unit end-to-end)
  add_test(NAME Dashboard.${label}
    COMMAND ${NODE} node_modules/@playwright/test/cli.js test --project ${label}
            --output ${CMAKE_CURRENT_BINARY_DIR}/${label}
    WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(Dashboard.${label} PROPERTIES
    LABELS ${label} ENVIRONMENT TUNECTL_BUILD=${PROJECT_BINARY_DIR})
endforeach()
set_tests_properties(Dashboard.end-to-end PROPERTIES COST 100)
