#include "glovebox/gateway/files/workspaces.hpp"

#include <fmt/format.h>

#include <filesystem>

#include "glovebox/base/text.hpp"
#include "glovebox/gateway/store/failure.hpp"
#include "glovebox/protocol/blob_batch.hpp"

namespace glovebox::gateway {
namespace {

Task<std::string> give_once(std::string& bytes) {
  co_return std::exchange(bytes, {});
}

Task<std::string> next_if_it_fits(const BlobStore::Source& source, const DiskReserve& disk) {
  std::string bytes = co_await source();
  disk.require_room_for_file(std::ssize(bytes));
  co_return bytes;
}

using BlobSizes = std::map<std::string, std::int64_t>;

bool lacks_bytes(const WorkspaceEntry& entry, const BlobSizes& sizes) {
  return entry.is_file() && !sizes.contains(entry.content);
}

// The first round asks for one file of each missing blob. If that file changed while it was sent, the blob is
// still missing, so the second round asks for the other files that name it.
std::vector<std::string> paths_to_upload(const std::vector<WorkspaceEntry>& entries, const BlobSizes& sizes,
                                         bool is_first_round, std::set<std::string>& sent) {
  std::set<std::string_view> asked_for;
  std::vector<std::string> paths;
  for (const WorkspaceEntry& entry : entries) {
    if (lacks_bytes(entry, sizes) && !sent.contains(entry.path) &&
        (!is_first_round || asked_for.insert(entry.content).second))
      paths.push_back(entry.path);
  }
  sent.insert(paths.begin(), paths.end());
  return paths;
}

// An uploaded file is listed twice. It is written once, and in the order that a database takes quickest.
void keep_last_of_each_path(std::vector<WorkspaceEntry>& entries) {
  std::ranges::reverse(entries);
  std::ranges::stable_sort(entries, {}, &WorkspaceEntry::path);
  entries.erase(std::ranges::unique(entries, {}, &WorkspaceEntry::path).begin(), entries.end());
}

void take_from_allowance(OpenWorkspace& workspace, std::size_t blobs, std::uint64_t bytes) {
  if (workspace.blobs_allowed < std::max<std::size_t>(blobs, 1) ||
      bytes > static_cast<std::uint64_t>(workspace.bytes_allowed))
    throw Error(ErrorCode::kNotGranted, "The gateway has not asked for these bytes.");
  workspace.blobs_allowed -= blobs;
  workspace.bytes_allowed -= static_cast<std::int64_t>(bytes);
}

Task<std::vector<std::string>> read_batch(net::HttpExchange& exchange) {
  const std::string body = co_await exchange.read_body(door::kMaxEncodedBatchBytes);
  co_return door::parse_batch(body);
}

Task<> respond_with_batch(net::HttpExchange& exchange, const std::vector<std::string>& pieces) {
  return exchange.respond({.body = door::encode_batch(pieces)});
}

Task<> stream_blob(net::HttpExchange& exchange, BlobReader& blob, net::Headers headers) {
  headers.add("Content-Type", "application/octet-stream");
  headers.add("Content-Length", std::to_string(blob.size()));
  co_await exchange.begin_stream(200, std::move(headers));
  for (std::int64_t sent = 0; sent < blob.size();) {
    const std::string block = co_await blob.read(sent, static_cast<std::size_t>(blob.size() - sent));
    if (block.empty())
      throw Error(ErrorCode::kStorageFailed, "The file was cut short on the gateway's disk.");
    co_await exchange.write_stream(block);
    sent += std::ssize(block);
  }
  co_await exchange.end_stream();
}

}  // namespace

Task<> work_on_entries(std::size_t count, std::function<void()> work) {
  constexpr std::size_t kMostOnTheLoop = 1000;
  if (count <= kMostOnTheLoop) {
    work();
  } else {
    co_await run_blocking(std::move(work));
  }
}

Json describe_file(const WorkspaceEntry& file) {
  return {{"path", file.path},
          {"size", file.size},
          {"sha256", file.content},
          {"modified_at", to_rfc3339(file.modified_ms)}};
}

template <typename Work>
std::invoke_result_t<Work> Workspaces::patiently(SessionKey session, Work work) {
  for (;;) {
    try {
      co_return co_await work();
    } catch (const Error& failure) {
      if (!may_pass(failure) || !is_waited_for(session)) throw;
    }
    open(session)->last_blob_moved = Clock::now();  // so that its shell is not taken for hung
    co_await sleep_for(kStorageRetryPause);
  }
}

Task<std::unique_ptr<BlobReader>> Workspaces::open_blob(SessionKey session, std::string sha256) {
  return patiently(session,
                   [this, session, sha256 = std::move(sha256)] { return blobs_.open(session, sha256); });
}

Task<> Workspaces::claim(SessionKey session, NewBlob& blob) {
  return patiently(session, [session, &blob] { return blob.claim(session); });
}

// Adds the sizes of those of the entries' blobs that are stored.
Task<> Workspaces::find_sizes(SessionKey session, const std::vector<WorkspaceEntry>& entries,
                              BlobSizes& sizes) {
  BlobNames blobs;
  const std::function<void()> name_blobs = [&] {
    for (const WorkspaceEntry& entry : entries) {
      if (entry.is_file()) blobs.insert(entry.content);
    }
  };
  // NOLINTNEXTLINE(cppcoreguidelines-avoid-capturing-lambda-coroutines): patiently() keeps it to the end
  const auto ask = [&]() -> Task<BlobSizes> {
    co_await work_on_entries(entries.size(), name_blobs);
    co_return co_await blobs_.sizes(session, std::exchange(blobs, {}));
  };
  BlobSizes found = co_await patiently(session, ask);
  if (sizes.empty()) sizes.swap(found);
  const std::function<void()> add = [&] { sizes.merge(found); };
  co_await work_on_entries(found.size(), add);
}

Task<WorkspaceEntry> Workspaces::receive(net::HttpExchange& exchange, SessionKey session, std::string path,
                                         bool keep_existing, Admit admit) {
  const std::size_t limit = static_cast<std::size_t>(limits_.file_mb) * 1024 * 1024;
  return store(
      session, std::move(path), keep_existing, [&exchange, limit] { return exchange.read_body_part(limit); },
      std::move(admit));
}

Task<WorkspaceEntry> Workspaces::write(SessionKey session, std::string path, std::string bytes) {
  const BlobStore::Source source = [&bytes] { return give_once(bytes); };
  co_return co_await store(session, std::move(path), false, source, nullptr);
}

Task<WorkspaceEntry> Workspaces::store(SessionKey session, std::string path, bool keep_existing,
                                       BlobStore::Source source, Admit admit) {
  WorkspaceEntry file{.path = workspace_path(path)};
  const BlobStore::Source checked = [&] { return next_if_it_fits(source, disk_); };
  const auto blob = co_await blobs_.receive(checked);
  if (admit) co_await admit(blob->size());
  file.content = blob->sha256();
  file.size = blob->size();
  file.modified_ms = now_ms();
  const Change work = [&](OpenWorkspace& workspace) {
    return place(workspace, session, *blob, file, keep_existing);
  };
  co_await change(session, work);
  co_return file;
}

Task<> Workspaces::place(OpenWorkspace& workspace, SessionKey session, NewBlob& blob, WorkspaceEntry& file,
                         bool keep_existing) {
  workspace.maybe_unnamed.insert(blob.sha256());
  co_await claim(session, blob);
  const auto put = [&] { return index_.put(session, file, keep_existing, quota_bytes()); };
  FilePlacement placement = co_await patiently(session, put);
  file = std::move(placement.file);
  workspace.maybe_unnamed.merge(placement.replaced);
  workspace.written.insert(file.path);
}

Task<> Workspaces::change(SessionKey session, Change work) {
  const auto workspace = open(session);
  const auto locked = co_await workspace->mutex.lock();
  std::exception_ptr failure;
  try {
    co_await work(*workspace);
  } catch (...) {
    failure = std::current_exception();
  }
  if (!workspace->maybe_unnamed.empty())
    co_await remove_unnamed(session, std::exchange(workspace->maybe_unnamed, {}));
  if (failure) std::rethrow_exception(failure);
}

// A spare blob does no harm, so an outage here fails no change that was made.
Task<> Workspaces::remove_unnamed(SessionKey session, BlobNames blobs) {
  bool is_done = false;
  try {
    blobs = co_await index_.unnamed_among(session, std::move(blobs));
    is_done = blobs.empty();
    if (!is_done) is_done = co_await blobs_.remove(session, std::move(blobs));
  } catch (const Error& failure) {
    if (!may_pass(failure)) throw;
  }
  if (!is_done) untidy_.insert(session);
}

Task<WorkspaceEntry> Workspaces::find_file(SessionKey session, std::string path) {
  const auto find = [&] { return index_.find(session, workspace_path(path)); };
  auto entry = co_await patiently(session, find);
  if (!entry)
    throw Error(ErrorCode::kNotFound,
                fmt::format("The workspace has no file {}. Put it there first.", quote(path)));
  if (!entry->is_file())
    throw Error(ErrorCode::kNotFound, fmt::format("{} is a folder. Name a file in it.", quote(path)));
  co_return std::move(*entry);
}

Task<> Workspaces::send(net::HttpExchange& exchange, SessionKey session, std::string path) {
  const WorkspaceEntry file = co_await find_file(session, path);
  net::Headers headers;
  headers.add("Content-Disposition", "attachment; filename*=UTF-8''" +
                                         percent_encode(std::filesystem::path(path).filename().string()));
  const auto blob = co_await open_blob(session, file.content);
  co_await stream_blob(exchange, *blob, std::move(headers));
}

Task<FilePart> Workspaces::read(SessionKey session, std::string path, std::int64_t offset, std::size_t most) {
  const WorkspaceEntry file = co_await find_file(session, path);
  const auto blob = co_await open_blob(session, file.content);
  FilePart part{.file_size = file.size};
  if (offset < file.size) part.bytes = co_await blob->read(offset, most);
  co_return part;
}

Task<std::vector<WorkspaceEntry>> Workspaces::list(SessionKey session, std::string after_path, int limit) {
  return patiently(session, [=, this] { return index_.list_files(session, after_path, limit); });
}

Task<> Workspaces::erase(SessionKey session) {
  return change(session, [this, session](OpenWorkspace&) { return remove_all_blobs(session); });
}

Task<> Workspaces::remove_all_blobs(SessionKey session) {
  const bool removed = co_await blobs_.remove_all(session);
  if (!removed) untidy_.insert(session);
}

Task<> Workspaces::find_leftovers() {
  constexpr std::size_t kBatch = 200;  // small, as other queries wait behind each batch
  std::set<SessionKey> sessions = co_await blobs_.sessions();
  while (!sessions.empty()) {
    std::set<SessionKey> batch;
    while (!sessions.empty() && batch.size() < kBatch) batch.insert(sessions.extract(sessions.begin()));
    std::set<SessionKey> erased = co_await index_.erased_among(std::move(batch));
    untidy_.merge(erased);
  }
}

Task<> Workspaces::tidy() {
  if (untidy_.empty()) co_return;
  const std::set<SessionKey> sessions = std::exchange(untidy_, {});
  const std::set<SessionKey> erased = co_await index_.erased_among(sessions);
  for (const SessionKey session : sessions) {
    const Change sweep = [&](OpenWorkspace& workspace) {
      return erased.contains(session) ? remove_all_blobs(session) : suspect_all_blobs(workspace, session);
    };
    co_await change(session, sweep);
  }
}

Task<> Workspaces::suspect_all_blobs(OpenWorkspace& workspace, SessionKey session) {
  const auto list_blobs = [&] { return blobs_.list(session); };
  workspace.maybe_unnamed = co_await patiently(session, list_blobs);
}

Task<std::vector<WorkspaceEntry>> Workspaces::all_entries(SessionKey session) {
  const Change sweep = [&](OpenWorkspace& workspace) { return suspect_all_blobs(workspace, session); };
  co_await change(session, sweep);
  open(session)->written.clear();
  const auto read_all = [&] { return index_.all_entries(session); };
  co_return co_await patiently(session, read_all);
}

Task<std::vector<WorkspaceEntry>> Workspaces::take_written(SessionKey session) {
  return patiently(session, [this, session, paths = std::exchange(open(session)->written, {})] {
    return index_.entries_at(session, paths);
  });
}

Task<std::vector<std::string>> Workspaces::save(SessionKey session, WorkspaceChanges changes, Upload upload) {
  const Change work = [&](OpenWorkspace& workspace) {
    return complete_and_apply(workspace, session, changes, upload);
  };
  if (!changes.put.empty() || !changes.removed.empty()) co_await change(session, work);
  std::vector<std::string> saved;
  for (const WorkspaceEntry& entry : changes.put) {
    if (entry.is_file()) saved.push_back(entry.path);
  }
  co_return saved;
}

Task<> Workspaces::complete_and_apply(OpenWorkspace& workspace, SessionKey session, WorkspaceChanges& changes,
                                      Upload upload) {
  BlobSizes sizes;
  co_await find_sizes(session, changes.put, sizes);
  std::set<std::string> sent;
  for (int round = 0; round < 2; ++round) {
    std::vector<std::string> paths;
    const std::function<void()> choose = [&] {
      paths = paths_to_upload(changes.put, sizes, round == 0, sent);
    };
    co_await work_on_entries(changes.put.size(), choose);
    if (paths.empty()) break;
    workspace.bytes_allowed = quota_bytes();
    workspace.blobs_allowed = paths.size();
    const OnExit closed([&workspace] { workspace.blobs_allowed = 0; });
    std::vector<WorkspaceEntry> arrived = co_await upload(std::move(paths));
    co_await find_sizes(session, arrived, sizes);
    std::ranges::move(arrived, std::back_inserter(changes.put));
  }
  const std::function<void()> settle = [&] {
    std::erase_if(changes.put, [&](const WorkspaceEntry& entry) { return lacks_bytes(entry, sizes); });
    // The quota counts what is on the disk, whatever the shell says.
    for (WorkspaceEntry& entry : changes.put) entry.size = entry.is_file() ? sizes.at(entry.content) : 0;
    keep_last_of_each_path(changes.put);
    sizes.clear();
    sent.clear();
  };
  co_await work_on_entries(changes.put.size(), settle);
  const auto apply = [&] { return index_.apply(session, changes, quota_bytes()); };
  BlobNames dropped = co_await patiently(session, apply);
  if (dropped.size() > workspace.maybe_unnamed.size()) dropped.swap(workspace.maybe_unnamed);
  workspace.maybe_unnamed.merge(dropped);
}

Task<> Workspaces::send_blob(net::HttpExchange& exchange, SessionKey session, std::string sha256) {
  open(session)->last_blob_moved = Clock::now();
  const auto blob = co_await open_blob(session, std::move(sha256));
  net::Headers headers;
  co_await stream_blob(exchange, *blob, std::move(headers));
}

Task<> Workspaces::receive_blob(net::HttpExchange& exchange, SessionKey session) {
  const auto workspace = open(session);
  const std::uint64_t size = exchange.request().content_length.value_or(0);
  take_from_allowance(*workspace, 1, size);
  disk_.require_room_for_file(static_cast<std::int64_t>(size));
  const BlobStore::Source source = [&exchange, size] { return exchange.read_body_part(size); };
  const auto blob = co_await blobs_.receive(source);
  co_await claim(session, *blob);
  workspace->maybe_unnamed.insert(blob->sha256());
  workspace->last_blob_moved = Clock::now();
  const Json answer = {{"sha256", blob->sha256()}};
  co_await exchange.respond(net::HttpResponse::json(200, answer));
}

Task<> Workspaces::send_batch(net::HttpExchange& exchange, SessionKey session) {
  std::vector<std::string> names = co_await read_batch(exchange);
  open(session)->last_blob_moved = Clock::now();
  const auto read_blobs = [&] { return blobs_.read(session, names, door::kMaxBatchBytes); };
  const std::vector<std::string> blobs = co_await patiently(session, read_blobs);
  co_await respond_with_batch(exchange, blobs);
}

Task<> Workspaces::receive_batch(net::HttpExchange& exchange, SessionKey session) {
  const auto workspace = open(session);
  std::vector<std::string> blobs = co_await read_batch(exchange);
  std::size_t bytes = 0;
  for (const std::string& blob : blobs) bytes += blob.size();
  take_from_allowance(*workspace, blobs.size(), bytes);
  disk_.require_room_for_file(static_cast<std::int64_t>(bytes));
  const auto add = [&] { return blobs_.add(session, blobs); };
  const std::vector<std::string> names = co_await patiently(session, add);
  workspace->maybe_unnamed.insert(names.begin(), names.end());
  if (!names.empty()) workspace->last_blob_moved = Clock::now();
  co_await respond_with_batch(exchange, names);
}

}  // namespace glovebox::gateway
