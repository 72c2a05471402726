cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES CXX)

if(REMIT_URL)
  include(FetchContent)
  FetchContent_Declare(remit GIT_REPOSITORY ${REMIT_URL} GIT_TAG main)
  FetchContent_MakeAvailable(remit)
  if(TARGET remit_command OR TARGET test_support OR CMAKE_BUILD_TYPE)
    message(FATAL_ERROR "As a subproject, remit must add no tests, examples or settings")
  endif()
else()
  find_package(remit 0.1 REQUIRED COMPONENTS http agent_files)
  find_package(remit REQUIRED)
endif()

add_executable(header_only main.cpp team.cpp)
target_link_libraries(header_only PRIVATE remit::remit remit::http)

add_executable(compiled main.cpp team.cpp)
target_link_libraries(compiled PRIVATE remit::compiled remit::http_compiled)

# Every library on this one's link line is kept, so that the test can see which they are.
add_executable(core_only core_only.cpp)
target_link_libraries(core_only PRIVATE remit::remit)
target_link_options(core_only PRIVATE -Wl,--no-as-needed)
