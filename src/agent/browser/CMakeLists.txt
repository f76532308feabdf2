glovebox_part(browser FOLDERS chromium remote tools USES net protocol)
target_include_directories(glovebox_browser PRIVATE "${PROJECT_SOURCE_DIR}/src")

# The script lies in the extension, which must hold all that it runs.
# No module runs another's code as it loads, so their order is free.
file(GLOB modules CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/extension/adapter/script/*.js")
glovebox_read_files(script ${modules})
# They share no names, so without their imports and exports they form one scope.
string(REGEX REPLACE "\nimport [^;]*;" "" script "\n${script}")
string(REPLACE "\nexport " "\n" script "${script}")
string(REGEX REPLACE "\n[ \n]+" "\n" script "${script}")
string(REGEX REPLACE "\n(/\\*|\\*|//)[^\n]*" "" script "${script}")
set(script "globalThis[Symbol.for('glovebox')] ||= (() => {'use strict';${script}return entryPoints;})()")
# Quoted here, so that sandboxes share its bytes and spend no time on it.
string(REGEX REPLACE "([\\\\\"])" "\\\\\\1" script "${script}")
string(REPLACE "\n" "\\n" script "${script}")
glovebox_embed_text(glovebox_browser page_script "\"${script}\"")
# So that a change to the script compiles one small file.
set_source_files_properties(chromium/page_script.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
