# Each parser is built header-only, so that the fuzzer sees its branches. The tests make a short, seeded run;
# for a long one: build/asan/tests/fuzz/fuzz_stream -dict=tests/fuzz/stream.dict -max_total_time=600
foreach(parser stream patch arguments)
  add_executable(fuzz_${parser} ${parser}.cpp)
  target_link_libraries(fuzz_${parser} PRIVATE remit::http)
  target_compile_options(fuzz_${parser} PRIVATE -fsanitize=fuzzer)
  target_link_options(fuzz_${parser} PRIVATE -fsanitize=fuzzer)
  add_test(NAME fuzz/${parser} COMMAND fuzz_${parser} -seed=1 -runs=5000 -dict=${CMAKE_CURRENT_SOURCE_DIR}/${parser}.dict)
endforeach()
