find_package(Catch2 REQUIRED)

# Tests spend their time in the engine, and are much quicker to build unoptimised.
add_library(test_support OBJECT support/main.cpp support/server.cpp support/world.cpp)
target_compile_options(test_support PUBLIC -O0)
target_compile_definitions(test_support PUBLIC REMIT_CATCH_VERSION=${Catch2_VERSION_MAJOR}
                           REMIT_TESTS="${CMAKE_CURRENT_SOURCE_DIR}")
target_include_directories(test_support PUBLIC .)
target_link_libraries(test_support PUBLIC remit::http_compiled remit::agent_files_compiled
                      $<IF:$<VERSION_LESS:${Catch2_VERSION},3>,Catch2::Catch2,Catch2::Catch2WithMain>)

# Parsing Catch2 and remit is most of each test's time to build.
target_precompile_headers(test_support PRIVATE support/catch.hpp <remit/remit.hpp>)
set_source_files_properties(support/main.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON)

# clang-tidy looks for its settings above the file that joins a suite's sources.
configure_file(.clang-tidy .clang-tidy COPYONLY)

# One translation unit, one program and one test for each folder.
function(add_suite folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_executable(${folder}_tests ${sources})
  set_target_properties(${folder}_tests PROPERTIES UNITY_BUILD ON)
  target_link_libraries(${folder}_tests PRIVATE test_support)
  target_precompile_headers(${folder}_tests REUSE_FROM test_support)
  add_test(NAME ${folder} COMMAND ${folder}_tests)
  set_tests_properties(${folder} PROPERTIES TIMEOUT 600
                       ENVIRONMENT "HOME=${CMAKE_CURRENT_BINARY_DIR};XDG_CONFIG_HOME=${CMAKE_CURRENT_BINARY_DIR};XDG_STATE_HOME=")
endfunction()

foreach(folder core plan policy workspace tool transaction drafts sandbox commands agent lifecycle team testing http mcp agent_files trace)
  add_suite(${folder})
endforeach()
foreach(folder cli released)
  add_suite(${folder})
  target_compile_definitions(${folder}_tests PRIVATE REMIT_COMMAND="$<TARGET_FILE:remit_command>")
  add_dependencies(${folder}_tests remit_command)
endforeach()

# These suites need a program of Debian's, and are left out without it.
find_program(REMIT_CHROMIUM chromium)
if(TARGET remit::remote)
  find_program(REMIT_NATS_SERVER nats-server PATHS /usr/sbin)
endif()

# These need a server from conda-forge or npm. `cmake/run servers` installs those, and builds and runs the suites.
set(tools ${PROJECT_SOURCE_DIR}/build/tools)
find_program(REMIT_LLAMA_SERVER llama-server HINTS ${tools}/llama/bin)
find_path(REMIT_MCP_PACKAGES server-everything HINTS ${tools}/mcp/node_modules/@modelcontextprotocol)
add_custom_target(server_suites)

# Adds the suite if the variable `program` has been found, and tells the suite its value.
function(add_suite_with folder program)
  if(NOT ${program})
    message(STATUS "${program} was not found, so the suite ${folder} is left out.")
    return()
  endif()
  add_suite(${folder})
  target_compile_definitions(${folder}_tests PRIVATE ${program}="${${program}}")
  if(ARGN STREQUAL "SERVER")
    set_target_properties(${folder}_tests PROPERTIES EXCLUDE_FROM_ALL ON)
    set_tests_properties(${folder} PROPERTIES LABELS servers)
    add_dependencies(server_suites ${folder}_tests)
  endif()
endfunction()

add_suite_with(remote REMIT_NATS_SERVER)
add_suite_with(browser REMIT_CHROMIUM)
add_suite_with(llama REMIT_LLAMA_SERVER SERVER)
add_suite_with(mcp_servers REMIT_MCP_PACKAGES SERVER)

if(TARGET remote_tests)
  target_link_libraries(remote_tests PRIVATE remit::remote_compiled)
  target_compile_definitions(remote_tests PRIVATE REMIT_COMMAND="$<TARGET_FILE:remit_command>")
  add_dependencies(remote_tests remit_command)
endif()

add_executable(example_policy_tests ${PROJECT_SOURCE_DIR}/examples/policy_tests.cpp)
target_link_libraries(example_policy_tests PRIVATE test_support)
add_test(NAME examples/policy_tests COMMAND example_policy_tests)

add_subdirectory(must_not_compile)

option(REMIT_FUZZ "Also build the libFuzzer targets, which needs Clang" OFF)
if(REMIT_FUZZ)
  add_subdirectory(fuzz)
endif()

option(REMIT_TEST_BUILDS "Also test the headers, the package, the docs and the demo, and build the benchmarks" ON)
if(REMIT_TEST_BUILDS)
  add_subdirectory(builds)
  add_subdirectory(bench EXCLUDE_FROM_ALL)
endif()
