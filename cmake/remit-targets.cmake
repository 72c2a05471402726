# Defines remit's targets over the headers in remit_INCLUDE_DIR, and sets remit_FOUND. The source tree and the
# installed package share this file, because the compiled engine is always built in the user's own build, with
# the user's own flags.
#
#   Header-only         The engine built once        Adds
#   remit::remit        remit::compiled
#   remit::http         remit::http_compiled         libcurl, for http/ and mcp/
#   remit::agent_files  remit::agent_files_compiled  yaml-cpp
#   remit::remote       remit::remote_compiled       nats.c

set(remit_FOUND TRUE)
if(TARGET remit::remit)
  return()
endif()

find_package(Threads QUIET)
find_package(Boost 1.74 CONFIG QUIET GLOBAL)
find_package(nlohmann_json 3.11 QUIET GLOBAL)
find_package(PkgConfig QUIET)
if(PkgConfig_FOUND)
  pkg_check_modules(remit_git2 QUIET IMPORTED_TARGET GLOBAL libgit2>=1.5)
  pkg_check_modules(remit_pcre2 QUIET IMPORTED_TARGET GLOBAL libpcre2-8>=10.36)
  pkg_check_modules(remit_curl QUIET IMPORTED_TARGET GLOBAL libcurl>=7.85)
  pkg_check_modules(remit_yaml QUIET IMPORTED_TARGET GLOBAL yaml-cpp>=0.7)
  pkg_check_modules(remit_nats QUIET IMPORTED_TARGET GLOBAL libnats>=3.4)
endif()

set(remit_missing "")
foreach(remit_needed Threads Boost nlohmann_json PkgConfig remit_git2 remit_pcre2)
  if(NOT ${remit_needed}_FOUND)
    string(REPLACE remit_ lib remit_needed ${remit_needed})
    string(APPEND remit_missing " ${remit_needed}")
  endif()
endforeach()
if(remit_missing)
  set(remit_FOUND FALSE)
  set(remit_NOT_FOUND_MESSAGE "remit needs these, which are missing or too old:${remit_missing}")
  return()
endif()

# A static library of the engines of the given folders. It is built only if something links it.
function(remit_add_engine name)
  list(TRANSFORM ARGN REPLACE "(.+)" "${remit_INCLUDE_DIR}/remit/src/\\1.cpp")
  add_library(remit_${name} STATIC EXCLUDE_FROM_ALL ${ARGN})
  add_library(remit::${name} ALIAS remit_${name})
  set_target_properties(remit_${name} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  target_compile_options(remit_${name} PRIVATE -fno-semantic-interposition)
endfunction()

add_library(remit_remit INTERFACE)
add_library(remit::remit ALIAS remit_remit)
target_compile_features(remit_remit INTERFACE cxx_std_20)
target_link_libraries(remit_remit INTERFACE Boost::headers nlohmann_json::nlohmann_json Threads::Threads
                                            PkgConfig::remit_git2 PkgConfig::remit_pcre2)
if(CMAKE_PROJECT_NAME STREQUAL "remit")
  target_include_directories(remit_remit INTERFACE ${remit_INCLUDE_DIR})
else()
  target_include_directories(remit_remit SYSTEM INTERFACE ${remit_INCLUDE_DIR})
endif()

remit_add_engine(compiled core plan workspace process transaction worktree tool agent trace testing)
target_compile_definitions(remit_compiled PUBLIC REMIT_SEPARATE_COMPILATION)
target_link_libraries(remit_compiled PUBLIC remit::remit)

# A component that needs one more library, and is there only if that is.
function(remit_add_component name library)
  if(NOT ${library}_FOUND)
    return()
  endif()
  add_library(remit_${name} INTERFACE)
  add_library(remit::${name} ALIAS remit_${name})
  target_link_libraries(remit_${name} INTERFACE remit::remit PkgConfig::${library})
  remit_add_engine(${name}_compiled ${ARGN})
  target_link_libraries(remit_${name}_compiled PUBLIC remit::compiled remit::${name})
endfunction()

remit_add_component(http remit_curl http mcp)
remit_add_component(agent_files remit_yaml agent_files)
remit_add_component(remote remit_nats remote)
