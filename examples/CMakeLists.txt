if(NOT TARGET remit::http OR NOT TARGET remit::agent_files)
  message(FATAL_ERROR "The remit command needs libcurl and yaml-cpp. For the library alone, set REMIT_BUILD_EXAMPLES=OFF.")
endif()
find_package(CLI11 2.1 REQUIRED)
find_package(tomlplusplus 3.3 REQUIRED)

file(GLOB command_sources CONFIGURE_DEPENDS cli/*.cpp)
add_executable(remit_command ${command_sources})
target_link_libraries(remit_command PRIVATE remit::http_compiled remit::agent_files_compiled CLI11::CLI11
                      tomlplusplus::tomlplusplus)
target_compile_definitions(remit_command PRIVATE REMIT_VERSION="${PROJECT_VERSION}")
if(TARGET remit::remote)
  target_link_libraries(remit_command PRIVATE remit::remote_compiled)
  target_compile_definitions(remit_command PRIVATE REMIT_HAS_NATS)
endif()
set_target_properties(remit_command PROPERTIES OUTPUT_NAME remit RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin
                      UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)

add_executable(remit_demo EXCLUDE_FROM_ALL demo/demo.cpp)
target_link_libraries(remit_demo PRIVATE remit::compiled)
set(demo_command $<TARGET_FILE:remit_demo> ${CMAKE_CURRENT_SOURCE_DIR}/demo ${check_syntax})
set(demo_command ${demo_command} PARENT_SCOPE)
add_custom_target(demo ${demo_command} USES_TERMINAL COMMAND_EXPAND_LISTS VERBATIM)

# policy_tests.cpp needs Catch2, and is built with the tests.
foreach(example review_bot prototype two_editors)
  add_executable(example_${example} EXCLUDE_FROM_ALL ${example}.cpp)
  target_link_libraries(example_${example} PRIVATE remit::compiled)
endforeach()
