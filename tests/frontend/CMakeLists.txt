tunectl_test(frontend_source_test LABEL diagnostics SOURCES source_test.cc LIBRARIES frontend)
