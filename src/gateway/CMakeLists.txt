glovebox_part(config USES common LIBRARIES PkgConfig::toml OpenSSL::Crypto
  SOURCES config/config.cpp config/crypto.cpp config/data_folder.cpp config/secrets.cpp config/settings.cpp
          config/text_file.cpp)

glovebox_part(telemetry USES common LIBRARIES prometheus_core SOURCES telemetry/log.cpp telemetry/metrics.cpp)

glovebox_part(store USES config LIBRARIES SQLiteCpp
  SOURCES store/audit_store.cpp store/connection.cpp store/database.cpp store/file_index.cpp
          store/key_store.cpp store/mcp_client_store.cpp store/profile_store.cpp
          store/recording_store.cpp store/sandbox_store.cpp store/session_store.cpp
          store/snapshot.cpp store/usage_store.cpp)
glovebox_embed(glovebox_store kMigration001 store/migrations/001_sessions.sql)
glovebox_embed(glovebox_store kMigration002 store/migrations/002_access.sql)
glovebox_embed(glovebox_store kMigration003 store/migrations/003_mcp.sql)
glovebox_embed(glovebox_store kMigration004 store/migrations/004_durable_turns.sql)
glovebox_embed(glovebox_store kMigration005 store/migrations/005_console.sql)

glovebox_part(access USES store net telemetry LIBRARIES OpenSSL::Crypto
  SOURCES access/audit.cpp access/budget.cpp access/caller.cpp access/client_address.cpp
          access/gatekeeper.cpp access/grants.cpp access/key.cpp access/key_ring.cpp access/ledger.cpp
          access/rate_windows.cpp access/tokens.cpp)

glovebox_part(files USES store net SOURCES files/blobs.cpp files/workspaces.cpp)

glovebox_part(door USES access files tls
  SOURCES door/door.cpp door/door_port.cpp door/egress_proxy.cpp door/egress_rules.cpp door/model_proxy.cpp
          door/model_request.cpp door/openai_request.cpp door/openai_stream.cpp door/outbound.cpp
          door/providers.cpp door/usage.cpp)
glovebox_embed(glovebox_door kDemoPage door/demo.html)

glovebox_part(sandbox USES door LIBRARIES PkgConfig::seccomp
  SOURCES sandbox/bubblewrap_backend.cpp sandbox/bubblewrap_command.cpp sandbox/cgroups.cpp
          sandbox/docker_backend.cpp sandbox/docker_engine.cpp sandbox/isolation.cpp sandbox/launcher.cpp
          sandbox/outputs.cpp sandbox/pool.cpp
          sandbox/kubernetes/api.cpp sandbox/kubernetes/backend.cpp sandbox/kubernetes/pod_specification.cpp
          sandbox/kubernetes/pod_state.cpp sandbox/kubernetes/pods.cpp)
glovebox_embed(glovebox_sandbox kSeccompProfile "${PROJECT_SOURCE_DIR}/container/seccomp.json")

glovebox_part(session USES store sandbox door
  SOURCES session/actor.cpp session/event_feed.cpp session/live_view.cpp session/machine.cpp
          session/machine_agent.cpp session/machine_approvals.cpp session/machine_recovery.cpp
          session/machine_takeover.cpp session/page_secrets.cpp session/reporting.cpp
          session/sessions.cpp session/shell.cpp
          session/turn_log.cpp session/turn_request.cpp session/user_browser.cpp session/workspace_tools.cpp)

glovebox_part(console USES net SOURCES console/console.cpp)
glovebox_embed_site(glovebox_console kConsoleFiles
  console/*.html console/*.css console/*.js console/*.svg
  extension/client/*.js extension/panel/conversation/*.css extension/panel/conversation/*.js)

glovebox_part(routes USES access console session
  SOURCES routes/approval_routes.cpp routes/browser_routes.cpp routes/call.cpp routes/cors.cpp
          routes/event_stream.cpp routes/file_routes.cpp routes/key_routes.cpp routes/live_input.cpp
          routes/live_routes.cpp routes/mcp_routes.cpp routes/mcp_tools.cpp routes/operator_routes.cpp
          routes/output_schema.cpp routes/profile_routes.cpp routes/recording_routes.cpp
          routes/report_routes.cpp routes/requests.cpp routes/route_table.cpp routes/router.cpp
          routes/session_routes.cpp routes/socket_call.cpp routes/turn_routes.cpp)
glovebox_embed(glovebox_routes kOpenApi routes/openapi.json)

glovebox_part(gateway USES routes curl tls
  SOURCES backup.cpp doctor.cpp gateway.cpp housekeeping.cpp parts.cpp reloading.cpp)
