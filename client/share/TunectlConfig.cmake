# tunectl_add_kernel(TARGET FILE [FUNCTION NAME...] [SIZES NAME=VALUE...] [SET NAME=VALUE...]
#                    [INIT [FILE:]FUNCTION] [THREADS N] [FP MODE] [OBJECTIVE NAME] [MACHINE CLASS]
#                    [BUDGET TIME] [COLD] [NEAREST | DISPATCH] [DEPENDS FILE_OR_TARGET...])
#
# Adds the best stored form of FILE to TARGET, or the original where there is none. The target `tune`
# tunes every such kernel, and `tune-lock` puts their results into tunectl.lock.

if(CMAKE_VERSION VERSION_LESS 3.21)
  set(Tunectl_FOUND FALSE)
  set(Tunectl_NOT_FOUND_MESSAGE "Tunectl needs CMake 3.21 or later")
  return()
endif()
cmake_policy(PUSH)
cmake_policy(VERSION 3.21)

if(NOT TARGET Tunectl::tunectl)
  file(REAL_PATH "${CMAKE_CURRENT_LIST_DIR}" _tunectl_program)
  cmake_path(SET _tunectl_program NORMALIZE "${_tunectl_program}/../../../bin/tunectl")
  add_executable(Tunectl::tunectl IMPORTED GLOBAL)
  set_target_properties(Tunectl::tunectl PROPERTIES IMPORTED_LOCATION "${_tunectl_program}")
  unset(_tunectl_program)
endif()

option(TUNECTL_FROZEN "Build kernels from tunectl.lock alone, and fail where it is stale" OFF)
set(TUNECTL_TARGET tune CACHE STRING "The name of the target that tunes every kernel")
set(TUNECTL_BUDGET "" CACHE STRING "The time that the target tune spends on each kernel, as 60s")
set(TUNECTL_MACHINE "" CACHE STRING "The machine class to tune and build for; by default this one")

# Writes the target's command for the file, one word on each line, as `tunectl -p` reads it. Only
# file(GENERATE) evaluates the properties for one language.
function(_tunectl_write_command target source path)
  set(lines "${CMAKE_C_COMPILER}" "SHELL:${CMAKE_C_FLAGS}")
  foreach(config IN LISTS CMAKE_BUILD_TYPE CMAKE_CONFIGURATION_TYPES)
    string(TOUPPER "${config}" upper)
    list(APPEND lines "$<$<CONFIG:${config}>:SHELL:${CMAKE_C_FLAGS_${upper}}>")
  endforeach()
  set(standard "$<TARGET_PROPERTY:${target},C_STANDARD>")
  set(strict "$<STREQUAL:$<BOOL:$<TARGET_PROPERTY:${target},C_EXTENSIONS>>$<STREQUAL:$<TARGET_PROPERTY:${target},C_EXTENSIONS>,>,00>")
  list(APPEND lines "$<$<BOOL:${standard}>:-std=$<IF:${strict},c,gnu>${standard}>")
  if(CMAKE_INCLUDE_CURRENT_DIR)
    list(APPEND lines "-I${CMAKE_CURRENT_BINARY_DIR}" "-I${CMAKE_CURRENT_SOURCE_DIR}")
  endif()
  set(headers "$<FILTER:$<TARGET_PROPERTY:${target},PRECOMPILE_HEADERS>,INCLUDE,^/>")
  list(APPEND lines "$<$<BOOL:${headers}>:-include\n$<JOIN:${headers},\n-include\n>>")
  list(JOIN lines "\n" text)

  set(properties INCLUDE_DIRECTORIES COMPILE_DEFINITIONS COMPILE_OPTIONS COMPILE_FLAGS)
  set(prefixes -I -D " " SHELL:)
  foreach(property prefix IN ZIP_LISTS properties prefixes)
    get_property(own SOURCE "${source}" TARGET_DIRECTORY ${target} PROPERTY ${property})
    foreach(values IN ITEMS "${own}" "$<TARGET_PROPERTY:${target},${property}>")
      string(APPEND text "\n$<$<NOT:$<STREQUAL:$<JOIN:${values},>,>>:${prefix}$<JOIN:${values},\n${prefix}>>")
    endforeach()
  endforeach()
  file(GENERATE OUTPUT "${path}" CONTENT "${text}\n" CONDITION "$<COMPILE_LANGUAGE:C>" TARGET ${target})
endfunction()

# Compiles the generated file in the original's place, and as the original would have been.
function(_tunectl_substitute target source generated)
  get_target_property(folder ${target} SOURCE_DIR)
  get_property(listed TARGET ${target} PROPERTY SOURCES)
  foreach(item IN LISTS listed)
    cmake_path(ABSOLUTE_PATH item BASE_DIRECTORY "${folder}" NORMALIZE OUTPUT_VARIABLE path)
    if(path STREQUAL source)
      list(REMOVE_ITEM listed "${item}")
    endif()
  endforeach()
  set_property(TARGET ${target} PROPERTY SOURCES ${listed} "${generated}")

  foreach(property INCLUDE_DIRECTORIES COMPILE_DEFINITIONS COMPILE_OPTIONS COMPILE_FLAGS)
    get_property(own SOURCE "${source}" TARGET_DIRECTORY ${target} PROPERTY ${property})
    set_property(SOURCE "${generated}" TARGET_DIRECTORY ${target} PROPERTY ${property} ${own})
  endforeach()
  cmake_path(GET source PARENT_PATH beside)
  set_property(SOURCE "${generated}" TARGET_DIRECTORY ${target} APPEND PROPERTY COMPILE_OPTIONS "-iquote${beside}")
endfunction()

# Adds a step to `tune` or `tune-lock`. The steps of each run one after another.
function(_tunectl_add_step goal name)
  if(NOT TARGET ${goal})
    add_custom_target(${goal})
  endif()
  add_custom_target(${name} ${ARGN} WORKING_DIRECTORY "${CMAKE_SOURCE_DIR}" USES_TERMINAL VERBATIM)
  get_property(earlier TARGET ${goal} PROPERTY MANUALLY_ADDED_DEPENDENCIES)
  if(earlier)
    add_dependencies(${name} ${earlier})
  endif()
  add_dependencies(${goal} ${name})
endfunction()

function(tunectl_add_kernel target file)
  cmake_parse_arguments(PARSE_ARGV 2 arg "COLD;NEAREST;DISPATCH" "INIT;THREADS;FP;OBJECTIVE;MACHINE;BUDGET" "FUNCTION;SIZES;SET;DEPENDS")
  if(arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "tunectl_add_kernel does not know the arguments: ${arg_UNPARSED_ARGUMENTS}")
  elseif(NOT TARGET ${target})
    message(FATAL_ERROR "tunectl_add_kernel: there is no target ${target}; add it first")
  endif()
  cmake_path(ABSOLUTE_PATH file NORMALIZE OUTPUT_VARIABLE source)
  cmake_path(GET source FILENAME name)
  cmake_path(RELATIVE_PATH source BASE_DIRECTORY "${CMAKE_SOURCE_DIR}" OUTPUT_VARIABLE relative)
  string(MAKE_C_IDENTIFIER "${relative}" id)
  string(SHA1 hash "${relative}")
  string(SUBSTRING ${hash} 0 6 hash)
  set(id ${target}-${id}-${hash})
  if(TARGET best-${id})
    message(FATAL_ERROR "tunectl_add_kernel: ${target} has ${file} already; name all its functions in one call")
  endif()
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/tunectl/${id}")
  set(generated "${folder}/${name}")
  set(command "${folder}/command-$<CONFIG>.txt")
  # At the end of this folder's CMakeLists.txt, since flags and properties may still be set.
  cmake_language(EVAL CODE "
    cmake_language(DEFER CALL _tunectl_write_command ${target} [==[${source}]==] [==[${command}]==])
    cmake_language(DEFER CALL _tunectl_substitute ${target} [==[${source}]==] [==[${generated}]==])")

  foreach(setting MACHINE BUDGET)
    if(NOT arg_${setting} AND TUNECTL_${setting})
      set(arg_${setting} "${TUNECTL_${setting}}")
    endif()
  endforeach()
  if(arg_INIT MATCHES ":")
    cmake_path(ABSOLUTE_PATH arg_INIT NORMALIZE)
  endif()
  set(kernel "${source}" -p "${command}")
  set(keywords FUNCTION SIZES SET INIT THREADS FP OBJECTIVE MACHINE)
  set(flags function size set init threads fp objective machine)
  foreach(keyword flag IN ZIP_LISTS keywords flags)
    list(TRANSFORM arg_${keyword} PREPEND --${flag}=)
    list(APPEND kernel ${arg_${keyword}})
  endforeach()
  if(arg_COLD)
    list(APPEND kernel --cold)
  endif()
  set(lookup ${kernel})
  if(arg_NEAREST)
    list(APPEND lookup --nearest)
  endif()
  if(arg_DISPATCH)
    list(FILTER lookup EXCLUDE REGEX "^--(size|machine)=")
    list(APPEND lookup --dispatch)
  endif()

  if(TUNECTL_FROZEN)
    add_custom_command(
      OUTPUT "${generated}"
      COMMAND Tunectl::tunectl best ${lookup} --frozen -o "${generated}" --depfile "${folder}/inputs.d"
      DEPENDS "${source}" "${command}" ${arg_DEPENDS}
      DEPFILE "${folder}/inputs.d"
      COMMENT "Taking ${relative} from tunectl.lock"
      VERBATIM)
    add_custom_target(best-${id} DEPENDS "${generated}")
  else()
    # A server may have a new result at any time, so each build asks. An unchanged answer is not written.
    add_custom_target(best-${id}
      COMMAND Tunectl::tunectl best ${lookup} --or-original -o "${generated}"
      BYPRODUCTS "${generated}"
      DEPENDS "${source}" ${arg_DEPENDS}
      COMMENT "Looking up ${relative}"
      VERBATIM)
  endif()
  add_dependencies(${target} best-${id})

  list(TRANSFORM arg_BUDGET PREPEND --budget=)
  _tunectl_add_step(${TUNECTL_TARGET} tune-${id} COMMAND Tunectl::tunectl submit ${kernel} ${arg_BUDGET} DEPENDS ${arg_DEPENDS})
  _tunectl_add_step(${TUNECTL_TARGET}-lock lock-${id} COMMAND Tunectl::tunectl lock ${lookup} DEPENDS ${arg_DEPENDS})
endfunction()

cmake_policy(POP)
