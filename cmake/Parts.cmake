file(CONFIGURE OUTPUT precompiled.cpp CONTENT "")

# glovebox_precompile(NAME headers...) parses the common headers, and these, once for all that use NAME.
function(glovebox_precompile name)
  add_library(${name} OBJECT "${PROJECT_BINARY_DIR}/precompiled.cpp")
  set_target_properties(${name} PROPERTIES UNITY_BUILD OFF EXPORT_COMPILE_COMMANDS OFF)
  target_link_libraries(${name} PRIVATE glovebox_common)
  target_precompile_headers(${name} PRIVATE <utility> <algorithm> <deque> <filesystem> <set> <stop_token> <variant>
    <boost/asio/awaitable.hpp> <boost/asio/use_awaitable.hpp> <boost/describe.hpp>
    "${PROJECT_SOURCE_DIR}/cmake/precompiled_fmt.hpp" <nlohmann/json.hpp> <spdlog/spdlog.h> ${ARGN})
endfunction()

glovebox_precompile(glovebox_precompiled)

# A unity build compiles a whole part as one file, which is quickest from cold. A file that is being worked on,
# as git sees it, is compiled alone, so that each further edit recompiles only that file.
execute_process(COMMAND git diff --name-only HEAD
  WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}" OUTPUT_VARIABLE edited ERROR_QUIET)
execute_process(COMMAND git ls-files --others --exclude-standard
  WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}" OUTPUT_VARIABLE added ERROR_QUIET)
string(REGEX MATCHALL "[^\n]+\\.cpp" GLOVEBOX_EDITED_SOURCES "${edited}${added}")
list(TRANSFORM GLOVEBOX_EDITED_SOURCES PREPEND "${PROJECT_SOURCE_DIR}/")

# glovebox_compile_quickly(TARGET [PRECOMPILED]) applies both of the above.
function(glovebox_compile_quickly target)
  set(precompiled glovebox_precompiled ${ARGN})
  list(GET precompiled -1 precompiled)
  target_precompile_headers(${target} REUSE_FROM ${precompiled})
  if(GLOVEBOX_EDITED_SOURCES)
    set_source_files_properties(${GLOVEBOX_EDITED_SOURCES} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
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
  glovebox_compile_quickly(glovebox_${name})
endfunction()

# -O1 compiles in two thirds of the time. It is for parts that take little of a busy gateway's time, or that
# wait on Chromium or a model.
function(glovebox_optimise_lightly)
  foreach(name IN LISTS ARGN)
    target_compile_options(glovebox_${name} PRIVATE $<$<CONFIG:Release>:-O1>)
  endforeach()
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
