if(NOT CMAKE_UNITY_BUILD)
  file(CONFIGURE OUTPUT precompiled.cpp CONTENT "")
  add_library(glovebox_precompiled OBJECT "${PROJECT_BINARY_DIR}/precompiled.cpp")
  target_link_libraries(glovebox_precompiled PRIVATE glovebox_common)
  target_precompile_headers(glovebox_precompiled PRIVATE <utility> <filesystem> <stop_token>
                            <boost/asio/awaitable.hpp> <nlohmann/json.hpp> <spdlog/spdlog.h>)
endif()

function(glovebox_use_precompiled_header target)
  if(NOT CMAKE_UNITY_BUILD)
    target_precompile_headers(${target} REUSE_FROM glovebox_precompiled)
  endif()
endfunction()

# glovebox_part(NAME [FOLDERS folders...] [EXCEPT files...] [USES parts...] [LIBRARIES outside libraries...])
# One static library a part, so that the linker holds the arrows between them. It has every .cpp file that
# lies directly in one of its folders, which is by default the folder NAME, so a new file needs no line here.
function(glovebox_part name)
  cmake_parse_arguments(PARSE_ARGV 1 part "" "" "FOLDERS;EXCEPT;USES;LIBRARIES")
  if(NOT part_FOLDERS)
    set(part_FOLDERS ${name})
  endif()
  list(TRANSFORM part_FOLDERS APPEND /*.cpp)
  file(GLOB sources CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" ${part_FOLDERS})
  list(REMOVE_ITEM sources ${part_EXCEPT})
  list(TRANSFORM part_USES PREPEND glovebox_)
  add_library(glovebox_${name} STATIC ${sources})
  target_link_libraries(glovebox_${name} PUBLIC glovebox_common ${part_USES} PRIVATE ${part_LIBRARIES})
  glovebox_use_precompiled_header(glovebox_${name})
endfunction()

# Sets the variable to the files' text, joined. A change to one of them configures the build again.
function(glovebox_read_files variable)
  set(text "")
  foreach(file IN LISTS ARGN)
    cmake_path(ABSOLUTE_PATH file)
    file(READ "${file}" piece)
    string(APPEND text "${piece}")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${file}")
  endforeach()
  set(${variable} "${text}" PARENT_SCOPE)
endfunction()

# glovebox_embed(TARGET SYMBOL files...)
function(glovebox_embed target symbol)
  glovebox_read_files(text ${ARGN})
  glovebox_embed_text(${target} ${symbol} "${text}")
endfunction()

# Gives TARGET the header "embedded/SYMBOL.hpp", where glovebox::embedded::SYMBOL is the text.
function(glovebox_embed_text target symbol text)
  set(header "${CMAKE_CURRENT_BINARY_DIR}/embedded/${symbol}.hpp")
  file(CONFIGURE OUTPUT "${header}" @ONLY CONTENT [[
#pragma once
#include <string_view>
namespace glovebox::embedded {
using std::string_view_literals::operator""sv;
inline constexpr std::string_view @symbol@ = R"glovebox_embed(@text@)glovebox_embed"sv;
}
]])
  target_include_directories(${target} SYSTEM PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
endfunction()
