add_subdirectory(browser)
add_subdirectory(engine)
add_subdirectory(replay)
add_subdirectory(shell)

glovebox_part(agent USES browser engine replay shell
  SOURCES agent.cpp certificates.cpp door_client.cpp door_workspace.cpp egress_forwarder.cpp frame_sender.cpp
          program.cpp session_guard.cpp shell_agent.cpp takeover.cpp turn_runner.cpp workspace_tools.cpp)

add_executable(glovebox-agent main.cpp)
target_link_libraries(glovebox-agent PRIVATE glovebox_agent)
glovebox_use_precompiled_header(glovebox-agent)

add_executable(glovebox-pod-agent pod_main.cpp)
target_link_libraries(glovebox-pod-agent PRIVATE glovebox_agent glovebox_tls)
glovebox_use_precompiled_header(glovebox-pod-agent)
