#pragma once

#include <string_view>

#include "glovebox/base/json.hpp"

// The names that gateway and agent share. messages.hpp has the messages.
namespace glovebox::door {

inline constexpr int kProtocolVersion = 7;

// Tool arguments and model replies, themselves up to kMaxJsonDepth, are wrapped in a few more levels.
inline constexpr int kMaxMessageDepth = 2 * kMaxJsonDepth;

// How often in a turn the provider may say that the prompt is too long.
inline constexpr int kMaxOverflows = 4;
// How often in a turn a history that the provider refused is mended.
inline constexpr int kMaxMends = 3;

inline constexpr int kMaxFilesTold = 50;
inline constexpr std::size_t kMaxRecordingBytes = std::size_t{256} * 1024;

inline constexpr std::string_view kFolderInSandbox = "/door";
inline constexpr std::string_view kWorkspaceInSandbox = "/workspace";
inline constexpr std::string_view kSocketName = "door.sock";
inline constexpr std::string_view kTokenName = "token";
inline constexpr std::string_view kCertificatesName = "ca.pem";  // present if [network] ca_file is set

inline constexpr const char* kKindVariable = "GLOVEBOX_KIND";  // the name of a SandboxKind
inline constexpr const char* kChromiumVariable = "GLOVEBOX_CHROMIUM";
inline constexpr const char* kFullChromiumVariable = "GLOVEBOX_FULL_CHROMIUM";
inline constexpr const char* kSetupVariable = "GLOVEBOX_SETUP";  // the BrowserSetup to start with, as JSON
inline constexpr const char* kMaxProcessesVariable = "GLOVEBOX_MAX_PROCESSES";
inline constexpr const char* kNoChromiumSandboxVariable = "GLOVEBOX_NO_CHROMIUM_SANDBOX";

// How a Pod, which has no folder, learns of its door.
namespace pod {
inline constexpr const char* kDoorVariable = "GLOVEBOX_DOOR";  // "address:port"
inline constexpr const char* kFingerprintVariable = "GLOVEBOX_DOOR_FINGERPRINT";
inline constexpr const char* kClaimVariable = "GLOVEBOX_CLAIM";
// An "address:port" of the gateway that the NetworkPolicy must block. Unset if the operator does without.
inline constexpr const char* kForbiddenVariable = "GLOVEBOX_FORBIDDEN";
// In place of a SandboxKind: the Pod only tries both ports, and exits.
inline constexpr std::string_view kProbeKind = "probe";
inline constexpr int kReachedForbiddenStatus = 3;
// POST trades the claim, once, for {"token", "certificates"}.
inline constexpr std::string_view kClaimPath = "/claim";
}  // namespace pod

inline constexpr std::string_view kControlPath = "/control";
inline constexpr std::string_view kMessagesPath = "/v1/messages";
// Followed by a path. GET reads, PUT writes, and POST writes under a name that is free. With no path, GET
// lists the first files.
inline constexpr std::string_view kFilesPath = "/files/";
// Followed by a secret's name. GET gives its one-time code, so that the seed stays in the gateway.
inline constexpr std::string_view kCodesPath = "/codes/";
// POST has the gateway run the open call, if that is to a command or a file. The answer is MCP's result.
inline constexpr std::string_view kOpenCallPath = "/call";
// A WebSocket that does the same for a script. shell_messages.hpp has its messages.
inline constexpr std::string_view kOpenScriptPath = "/script";
// Followed by the site of the open page. GET gives the running turn's recording, or null.
inline constexpr std::string_view kRecordingsPath = "/recordings/";
// The same for the recordings of other words that are near the turn's: a list of {"pattern", "script"}.
inline constexpr std::string_view kNearRecordingsPath = "/near-recordings/";
// Followed by the id that an order gave. The sandbox opens a connection that the gateway has asked for: a
// WebSocket for a DevTools client, or a shell's bytes to one of its servers.
inline constexpr std::string_view kCallBackPath = "/call-back/";
// On a shell's call back, if no server listens on that port.
inline constexpr std::string_view kNoServerHeader = "X-Glovebox-No-Server";
// For a shell only. GET with a SHA-256 after it reads a file's bytes, and POST stores some when asked.
inline constexpr std::string_view kBlobsPath = "/blobs/";

// Marks an answer of the egress proxy as its own refusal. The value is the reason.
inline constexpr std::string_view kRefusalHeader = "X-Glovebox-Refusal";
// Marks an error as the door's own, not the provider's. The value is the error's code.
inline constexpr std::string_view kErrorCodeHeader = "X-Glovebox-Error";

// On the answer to a model call: the provider's own id of that request, which its support asks for.
inline constexpr std::string_view kRequestIdHeader = "request-id";

// Of a JPEG in base64.
inline constexpr std::size_t kMaxPictureBytes = std::size_t{2} * 1024 * 1024;

}  // namespace glovebox::door
