cmake_minimum_required(VERSION 3.25)
project(glovebox VERSION 0.1.0 LANGUAGES CXX)

option(GLOVEBOX_TESTS "Build the unit tests" ON)
option(GLOVEBOX_WERROR "Treat warnings as errors" OFF)
set(GLOVEBOX_SANITIZE "" CACHE STRING "Value for -fsanitize=, such as address,undefined")

include(cmake/Toolchain.cmake)
include(cmake/Dependencies.cmake)
include(cmake/Parts.cmake)

add_subdirectory(src/common)
add_subdirectory(src/agent)
add_subdirectory(src/gateway)
add_subdirectory(src/cli)
include(cmake/Packaging.cmake)

if(GLOVEBOX_TESTS)
  enable_testing()
  find_package(GTest REQUIRED)
  include(GoogleTest)
  add_subdirectory(tests/unit)
  add_subdirectory(tests/fuzz)
endif()
