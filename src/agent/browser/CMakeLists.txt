glovebox_part(browser USES net
  SOURCES chromium/chromium_page.cpp chromium/chromium_screen.cpp chromium/devtools.cpp chromium/launch.cpp
          chromium/page_script.cpp
          chromium/provenance.cpp chromium/saved_state.cpp chromium/script_host.cpp chromium/tab_events.cpp
          chromium/tabs.cpp chromium/traffic.cpp
          remote/remote_page.cpp remote/users_browser.cpp
          tools/actor.cpp tools/file_tools.cpp tools/guarding.cpp tools/input_tools.cpp
          tools/navigation_tools.cpp tools/outline.cpp tools/outline_changes.cpp tools/page_surveyor.cpp
          tools/password_mask.cpp tools/reading_tools.cpp tools/reporter.cpp tools/script_client.cpp
          tools/toolbox.cpp)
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
