#pragma once

#include <array>
#include <cstddef>
#include <string_view>

// What the gateway knows of a browser's saved state, which is a JSON object. Its members are the browser's
// storage, which a saved login shares, apart from those named here. A state with only those leaves the stored
// storage as it is.
namespace glovebox::browser_state {

// An object with those sections that have changed. Each is stored apart and for the session alone, so that
// typing in a field does not write the storage again.
inline constexpr const char* kPages = "pages";
inline constexpr std::array<std::string_view, 5> kPageSections = {"tabs", "session_storage", "losses",
                                                                  "next_ref", "is_taken_over"};

// {"kept": [numbers], "next": number}. Storage that is large travels in numbered parts, each sent once. The
// gateway erases the parts below "next" that are not kept. Higher ones are on their way into a later state.
inline constexpr const char* kParts = "parts";
// Followed by a part's number. PUT stores its bytes, and GET reads them.
inline constexpr std::string_view kPartsPath = "/state/";
inline constexpr std::size_t kMaxPartBytes = std::size_t{256} * 1024;
// Of IndexedDB, in one state.
inline constexpr std::size_t kMaxDatabaseBytes = std::size_t{128} * 1024 * 1024;
inline constexpr std::size_t kMaxDatabaseFiles = 5000;
// A session holds the parts of its state, of the next one, and of files that changed as they were read.
inline constexpr std::size_t kMaxHeldBytes = 3 * kMaxDatabaseBytes;
inline constexpr std::size_t kMaxHeldParts = 4 * kMaxDatabaseFiles;

// True if parts are still being sent, so that a late state will follow.
inline constexpr const char* kMoreFollows = "more_follows";
// True for a state that no action waits for. It may come between turns.
inline constexpr const char* kIsLate = "is_late";

}  // namespace glovebox::browser_state
