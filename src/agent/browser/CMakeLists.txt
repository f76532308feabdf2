glovebox_part(browser FOLDERS chromium remote toolbox tools USES net protocol)
target_include_directories(glovebox_browser PRIVATE "${PROJECT_SOURCE_DIR}/src")
glovebox_embed_table(glovebox_browser kBrowserTools tools "agent::@name@::run"
                     "namespace glovebox::agent::@name@ { BrowserTool run; }")
glovebox_embed_script(glovebox_browser kQuotedPageScript page)
glovebox_embed_script(glovebox_browser kQuotedDesktopScript desktop)
glovebox_embed_script(glovebox_browser kQuotedPrinterScript printer page)
