find_package(benchmark REQUIRED)

add_executable(remit_bench schedule.cpp workspace.cpp)
target_link_libraries(remit_bench PRIVATE remit::compiled benchmark::benchmark_main)
target_compile_definitions(remit_bench PRIVATE
                           BOOST_HEADERS="$<TARGET_PROPERTY:Boost::headers,INTERFACE_INCLUDE_DIRECTORIES>/boost")
