# Builds and runs consumer/ against remit, which is either installed or fetched from a git URL.
cmake_minimum_required(VERSION 3.25)

function(run)
  execute_process(COMMAND ${ARGN} COMMAND_ERROR_IS_FATAL ANY)
endfunction()

file(REMOVE_RECURSE ${WORK})
if(WAY STREQUAL "installed")
  # It is moved after installing, to show that the package is relocatable.
  run(${CMAKE_COMMAND} --install ${BUILD} --prefix ${WORK}/first)
  file(RENAME ${WORK}/first ${WORK}/prefix)
  run(${WORK}/prefix/bin/remit --version)
  set(source -DCMAKE_PREFIX_PATH=${WORK}/prefix)
else()
  file(COPY ${PROJECT}/CMakeLists.txt ${PROJECT}/cmake ${PROJECT}/examples ${PROJECT}/include ${PROJECT}/tests
       DESTINATION ${WORK}/origin)
  set(git git -C ${WORK}/origin -c user.name=test -c user.email=test@example.invalid -c commit.gpgSign=false)
  run(${git} init --quiet --initial-branch=main)
  run(${git} add --all)
  run(${git} commit --quiet --message=remit)
  set(source -DREMIT_URL=file://${WORK}/origin)
endif()

run(${CMAKE_COMMAND} -S ${CMAKE_CURRENT_LIST_DIR}/consumer -B ${WORK}/build -G ${GENERATOR} ${source}
    -DCMAKE_CXX_COMPILER=${COMPILER} -DCMAKE_CXX_COMPILER_LAUNCHER=${LAUNCHER})
run(${CMAKE_COMMAND} --build ${WORK}/build --parallel 1)
run(${WORK}/build/header_only)
run(${WORK}/build/compiled)

execute_process(COMMAND readelf --dynamic ${WORK}/build/core_only OUTPUT_VARIABLE linked COMMAND_ERROR_IS_FATAL ANY)
if(NOT linked MATCHES "libgit2" OR linked MATCHES "curl|yaml|nats")
  message(FATAL_ERROR "remit::remit must link libgit2, and none of libcurl, yaml-cpp and nats.c: ${linked}")
endif()
