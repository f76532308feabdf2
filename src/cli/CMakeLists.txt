add_executable(glovebox account_commands.cpp client.cpp copy_files.cpp main.cpp question_prompt.cpp
               run_intent.cpp task_commands.cpp terminal.cpp tool_commands.cpp turn_watcher.cpp)
target_link_libraries(glovebox PRIVATE glovebox_gateway CLI11::CLI11)
glovebox_compile_quickly(glovebox)
# CLI11 is slow to compile, and only this file has it.
set_source_files_properties(main.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
