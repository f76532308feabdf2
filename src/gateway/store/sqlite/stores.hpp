#pragma once

#include <memory>

#include "../seals.hpp"
#include "database.hpp"
#include "glovebox/gateway/store/storage.hpp"

namespace glovebox::gateway {

// The database and the seals must outlive each of these.
std::unique_ptr<SessionStore> make_sqlite_session_store(Database& database, const Seals& seals);
std::unique_ptr<FileIndex> make_sqlite_file_index(Database& database);
std::unique_ptr<ProfileStore> make_sqlite_profile_store(Database& database);
std::unique_ptr<RecordingStore> make_sqlite_recording_store(Database& database, const Seals& seals);
std::unique_ptr<SandboxStore> make_sqlite_sandbox_store(Database& database, const Seals& seals);
std::unique_ptr<McpClientStore> make_sqlite_mcp_client_store(Database& database);
std::unique_ptr<KeyStore> make_sqlite_key_store(Database& database);
std::unique_ptr<UsageStore> make_sqlite_usage_store(Database& database);
std::unique_ptr<AuditStore> make_sqlite_audit_store(Database& database);

bool has_session(Connection& db, SessionKey session);
// Notes that the session is in use now, which puts off its expiry.
void touch_session(Connection& db, SessionKey session);

}  // namespace glovebox::gateway
