cmake_minimum_required(VERSION 3.25)
project(remit VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "Coding agents that delegate, with authority checked at compile time")

include(GNUInstallDirs)

option(REMIT_BUILD_EXAMPLES "Build the remit command and the other examples" ${PROJECT_IS_TOP_LEVEL})
option(REMIT_INSTALL "Install the headers, the package and the command" ${PROJECT_IS_TOP_LEVEL})

if(PROJECT_IS_TOP_LEVEL)
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
  endif()
  option(BUILD_TESTING "Build the tests" ON)
  set(CMAKE_CXX_STANDARD 20)
  set(CMAKE_CXX_EXTENSIONS OFF)
  set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
  add_compile_options(-Wall -Wextra -Wpedantic -Wconversion -Wshadow)
endif()

set(remit_INCLUDE_DIR ${PROJECT_SOURCE_DIR}/include)
include(cmake/remit-targets.cmake)
if(NOT remit_FOUND)
  message(FATAL_ERROR "${remit_NOT_FOUND_MESSAGE}")
endif()

if(REMIT_BUILD_EXAMPLES)
  # The compiler with remit's headers and no output, for the demo and the tests of what must not compile.
  set(check_syntax ${CMAKE_CXX_COMPILER} -std=c++20 -fsyntax-only -DREMIT_SEPARATE_COMPILATION
      "-I$<JOIN:$<TARGET_PROPERTY:remit_compiled,INCLUDE_DIRECTORIES>,$<SEMICOLON>-I>")
  add_subdirectory(examples)
endif()

if(PROJECT_IS_TOP_LEVEL AND BUILD_TESTING AND REMIT_BUILD_EXAMPLES)
  enable_testing()
  add_subdirectory(tests)
endif()

if(REMIT_INSTALL)
  include(CMakePackageConfigHelpers)
  set(package_dir ${CMAKE_INSTALL_DATADIR}/cmake/remit)
  configure_package_config_file(cmake/remit-config.cmake.in package/remit-config.cmake
                                INSTALL_DESTINATION ${package_dir} PATH_VARS CMAKE_INSTALL_INCLUDEDIR)
  write_basic_package_version_file(package/remit-config-version.cmake COMPATIBILITY SameMinorVersion
                                   ARCH_INDEPENDENT)
  install(DIRECTORY include/remit TYPE INCLUDE)
  install(FILES cmake/remit-targets.cmake ${PROJECT_BINARY_DIR}/package/remit-config.cmake
                ${PROJECT_BINARY_DIR}/package/remit-config-version.cmake DESTINATION ${package_dir})
  if(REMIT_BUILD_EXAMPLES)
    install(TARGETS remit_command)
  endif()
endif()
