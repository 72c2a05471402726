find_package(benchmark QUIET)
if(NOT benchmark_FOUND)
  return()
endif()

add_executable(remit_bench commands.cpp growth.cpp schedule.cpp search.cpp workspace.cpp)
set_target_properties(remit_bench PROPERTIES UNITY_BUILD ON)
target_link_libraries(remit_bench PRIVATE remit::http_compiled benchmark::benchmark_main)
target_compile_definitions(remit_bench PRIVATE REMIT_TESTS="${PROJECT_SOURCE_DIR}/tests"
                           BOOST_HEADERS="$<TARGET_PROPERTY:Boost::headers,INTERFACE_INCLUDE_DIRECTORIES>/boost")
# The time goes on the engine, which is optimised.
target_compile_options(remit_bench PRIVATE -O1)
if(REMIT_NATS_SERVER)
  target_sources(remit_bench PRIVATE workers.cpp)
  target_link_libraries(remit_bench PRIVATE remit::remote_compiled)
  target_compile_definitions(remit_bench PRIVATE REMIT_NATS_SERVER="${REMIT_NATS_SERVER}")
endif()
