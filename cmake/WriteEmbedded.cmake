# A build step: writes OUTPUT, a C++ file that defines glovebox::embedded::SYMBOL from FILES. FORM is one of:
#   QUOTED  the one file as a JSON string
#   SITE    for each file, a form feed, its entry in NAMES, a line break and its content
cmake_minimum_required(VERSION 3.25)

if(FORM STREQUAL "QUOTED")
  file(READ "${FILES}" text)
  string(REPLACE "\\" "\\\\" text "${text}")
  string(REPLACE "\"" "\\\"" text "${text}")
  string(REPLACE "\n" "\\n" text "${text}")
  string(REPLACE "\t" "\\t" text "${text}")
  set(text "\"${text}\"")
else()
  string(ASCII 12 form_feed)
  foreach(file name IN ZIP_LISTS FILES NAMES)
    file(READ "${file}" content)
    string(APPEND text "${form_feed}${name}\n${content}")
  endforeach()
endif()

file(CONFIGURE OUTPUT "${OUTPUT}" @ONLY CONTENT [[
#include "@SYMBOL@.hpp"
using std::string_view_literals::operator""sv;
constinit const std::string_view glovebox::embedded::@SYMBOL@ = R"glovebox_embed(@text@)glovebox_embed"sv;
]])
