add_subdirectory(browser)

glovebox_part(engine FOLDERS engine engine/engines USES net protocol)
target_include_directories(glovebox_engine PRIVATE "${PROJECT_SOURCE_DIR}/src")
glovebox_embed_table(glovebox_engine kEngineSources engine/engines "agent::engines::@name@::run"
                     "namespace glovebox::agent::engines::@name@ { Engine run; }")
glovebox_embed(glovebox_engine kSystemPrompt engine/system_prompt.txt)
glovebox_embed(glovebox_engine kSummaryPrompt engine/summary_prompt.txt)
glovebox_embed(glovebox_engine kCodexConfig engine/codex_config.toml)
glovebox_part(replay USES engine)
glovebox_part(shell USES net protocol LIBRARIES PkgConfig::nettle)
glovebox_embed(glovebox_shell kScriptRunner shell/python/runner.py)
glovebox_embed(glovebox_shell kBrowserModule shell/python/browser.py)
glovebox_part(agent FOLDERS . door session EXCEPT main.cpp pod_main.cpp USES browser engine replay shell)
target_include_directories(glovebox_agent PUBLIC "${PROJECT_SOURCE_DIR}/src")
glovebox_optimise_lightly(browser engine replay shell agent)

add_executable(glovebox-agent main.cpp)
target_link_libraries(glovebox-agent PRIVATE glovebox_agent)
glovebox_compile_quickly(glovebox-agent)

add_executable(glovebox-pod-agent pod_main.cpp)
target_link_libraries(glovebox-pod-agent PRIVATE glovebox_agent glovebox_tls)
glovebox_compile_quickly(glovebox-pod-agent)
