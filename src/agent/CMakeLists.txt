add_subdirectory(browser)
add_subdirectory(engine)
add_subdirectory(replay)
add_subdirectory(shell)

add_executable(glovebox-agent agent.cpp certificates.cpp door_client.cpp door_workspace.cpp
               egress_forwarder.cpp frame_sender.cpp main.cpp session_guard.cpp shell_agent.cpp takeover.cpp
               turn_runner.cpp workspace_tools.cpp)
target_link_libraries(glovebox-agent PRIVATE glovebox_browser glovebox_engine glovebox_replay glovebox_shell)
glovebox_use_precompiled_header(glovebox-agent)
