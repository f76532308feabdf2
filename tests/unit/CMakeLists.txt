find_package(GTest REQUIRED)
include(GoogleTest)

# glovebox_unit_tests(FOLDER parts...) builds every test in FOLDER into one program.
function(glovebox_unit_tests folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*_test.cpp)
  if(NOT sources)
    return()
  endif()
  list(TRANSFORM ARGN PREPEND glovebox_)
  add_executable(${folder}_tests ${sources})
  target_include_directories(${folder}_tests PRIVATE . "${PROJECT_SOURCE_DIR}/src")
  target_link_libraries(${folder}_tests PRIVATE ${ARGN} GTest::gmock GTest::gtest_main)
  glovebox_use_precompiled_header(${folder}_tests)
  gtest_discover_tests(${folder}_tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60)
endfunction()

glovebox_unit_tests(common net)
glovebox_unit_tests(browser browser)
