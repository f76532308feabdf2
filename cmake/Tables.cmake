# glovebox_embed_table(TARGET SYMBOL FOLDER FUNCTION DECLARATION)
# Gives TARGET the header "embedded/SYMBOL.hpp", where glovebox::embedded::SYMBOL pairs the name of each .cpp file
# in FOLDER with the address of its FUNCTION. DECLARATION is the C++ that makes that function known. In both, @name@
# stands for the file's name. So a new file is in the table with no list to edit, and a missing function is a
# build error.
function(glovebox_embed_table target symbol folder function declaration)
  file(GLOB sources CONFIGURE_DEPENDS "${folder}/*.cpp")
  set(declarations "")
  set(rows "")
  foreach(source IN LISTS sources)
    cmake_path(GET source STEM name)
    string(REPLACE "@name@" "${name}" declarations "${declarations}${declaration}\n")
    string(REPLACE "@name@" "${name}" rows "${rows}    std::pair{std::string_view(\"${name}\"), &${function}},\n")
  endforeach()
  file(CONFIGURE OUTPUT "${CMAKE_CURRENT_BINARY_DIR}/embedded/${symbol}.hpp" @ONLY CONTENT [[
#pragma once
#include <array>
#include <string_view>
#include <utility>
@declarations@
namespace glovebox::embedded {
inline constexpr std::array @symbol@ = {
@rows@};
}
]])
  target_include_directories(${target} SYSTEM PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
endfunction()
