glovebox_part(browser FOLDERS chromium remote tools USES net protocol)
target_include_directories(glovebox_browser PRIVATE "${PROJECT_SOURCE_DIR}/src")
glovebox_embed_page_script(glovebox_browser kQuotedPageScript)
