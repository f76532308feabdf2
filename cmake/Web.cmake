# The JavaScript in web/ is bundled and embedded by build steps, so an edit to it compiles one small file.
# Only a new or deleted file configures the build again.
find_program(GLOVEBOX_ESBUILD esbuild REQUIRED)
set(GLOVEBOX_WEB_OUTPUT "${PROJECT_BINARY_DIR}/web")

# Bundles web/FOLDER/main.js as FOLDER.js in GLOVEBOX_WEB_OUTPUT. Further arguments name the other folders
# of web/ that it imports from.
function(glovebox_bundle folder)
  list(APPEND ARGN ${folder})
  list(TRANSFORM ARGN REPLACE ".+" "${PROJECT_SOURCE_DIR}/web/\\0/*.js" OUTPUT_VARIABLE patterns)
  file(GLOB_RECURSE modules CONFIGURE_DEPENDS ${patterns})
  set(bundle "${GLOVEBOX_WEB_OUTPUT}/${folder}.js")
  add_custom_command(OUTPUT "${bundle}" VERBATIM
    COMMAND sh "${PROJECT_SOURCE_DIR}/scripts/bundle" web/${folder}/main.js "${bundle}"
    DEPENDS ${modules} "${PROJECT_SOURCE_DIR}/scripts/bundle")
endfunction()

# Gives TARGET the header "embedded/SYMBOL.hpp", where glovebox::embedded::SYMBOL is the text that
# WriteEmbedded.cmake makes of the files, in the form QUOTED or SITE.
function(glovebox_embed_built target symbol form files names)
  set(stem "${CMAKE_CURRENT_BINARY_DIR}/embedded/${symbol}")
  file(CONFIGURE OUTPUT "${stem}.hpp" @ONLY CONTENT [[
#pragma once
#include <string_view>
namespace glovebox::embedded {
extern const std::string_view @symbol@;
}
]])
  set(writer "${PROJECT_SOURCE_DIR}/cmake/WriteEmbedded.cmake")
  add_custom_command(OUTPUT "${stem}.cpp" VERBATIM
    COMMAND "${CMAKE_COMMAND}" "-DOUTPUT=${stem}.cpp" -DSYMBOL=${symbol} -DFORM=${form} "-DFILES=${files}"
            "-DNAMES=${names}" -P "${writer}"
    DEPENDS ${files} "${writer}")
  # A library of its own needs no precompiled header, and is kept from linters, which run before it is made.
  add_library(${target}_${symbol} OBJECT "${stem}.cpp")
  set_target_properties(${target}_${symbol} PROPERTIES UNITY_BUILD OFF EXPORT_COMPILE_COMMANDS OFF)
  target_sources(${target} PRIVATE $<TARGET_OBJECTS:${target}_${symbol}>)
  target_include_directories(${target} SYSTEM PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
endfunction()

# The bundle of web/FOLDER as a JSON string. It is quoted here so that sandboxes share its bytes and spend no time
# on it. Further arguments are those of glovebox_bundle.
function(glovebox_embed_script target symbol folder)
  glovebox_bundle(${folder} ${ARGN})
  glovebox_embed_built(${target} ${symbol} QUOTED "${GLOVEBOX_WEB_OUTPUT}/${folder}.js" "")
endfunction()

# The console's script, and its other files under their paths in web/.
function(glovebox_embed_console target symbol)
  glovebox_bundle(console shared)
  set(web "${PROJECT_SOURCE_DIR}/web")
  file(GLOB_RECURSE names CONFIGURE_DEPENDS RELATIVE "${web}"
       "${web}/console/*.css" "${web}/console/*.html" "${web}/console/*.svg" "${web}/shared/*.css")
  list(TRANSFORM names PREPEND "${web}/" OUTPUT_VARIABLE files)
  glovebox_embed_built(${target} ${symbol} SITE "${GLOVEBOX_WEB_OUTPUT}/console.js;${files}" "console/main.js;${names}")
endfunction()

# Chrome loads extension/ in place, so this step writes to the checkout.
block()
  set(made adapter/page_script.generated.js client/client.generated.js icons/run-scripts-build-extension-first.png
           panel/conversation.generated.css panel/conversation.generated.js panel/theme.generated.css)
  list(TRANSFORM made PREPEND "${PROJECT_SOURCE_DIR}/extension/")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS web/page/*.js web/shared/*.css web/shared/*.js)
  add_custom_command(OUTPUT ${made} VERBATIM COMMENT "Building extension/"
    COMMAND sh "${PROJECT_SOURCE_DIR}/scripts/build-extension"
    DEPENDS ${sources} extension/icons/128.png scripts/build-extension scripts/bundle)
  add_custom_target(glovebox_extension ALL DEPENDS ${made})
endblock()
