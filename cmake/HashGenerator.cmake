# cmake -DSOURCES=LIST_FILE -DOUTPUT=FILE -P HashGenerator.cmake: defines proto/generator.h.
file(STRINGS ${SOURCES} files)
foreach(file IN LISTS files)
  file(SHA256 ${file} hash)
  string(APPEND hashes ${hash})
endforeach()
string(SHA256 hash "${hashes}")
string(SUBSTRING ${hash} 0 12 hash)
file(WRITE ${OUTPUT} "#include \"proto/generator.h\"
std::string tunectl::codeGenerator() { return \"${hash}\"; }
")
