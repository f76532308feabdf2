glovebox_part(browser USES net
  SOURCES chromium/chromium_page.cpp chromium/devtools.cpp chromium/launch.cpp chromium/page_script.cpp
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
file(GLOB page_script CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/extension/adapter/script/*.js")
glovebox_embed(glovebox_browser page_script ${page_script})
# So that a change to the script compiles one small file.
set_source_files_properties(chromium/page_script.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
