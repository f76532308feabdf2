#include "agent/browser/chromium/web_storage.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "agent/browser/chromium/unkept.hpp"
#include "glovebox/base/text.hpp"

namespace glovebox::agent {
namespace {

std::size_t size_as_json(std::string_view text) {
  std::size_t size = text.size() + 3;
  for (const unsigned char byte : text) {
    if (byte < ' ') size += 5;
    if (byte == '"' || byte == '\\') ++size;
  }
  return size;
}

}  // namespace

WebStorage::Place WebStorage::place_of(const Tab& tab, const std::string& key) const {
  return {kind_ == Kind::kSession ? tab.main_frame : "", key};
}

void WebStorage::take_event(const Tab& tab, const Json& event) {
  const Json& id = member(event, "storageId");
  const std::string key = string_member(id, "storageKey");
  if (member(id, "isLocalStorage") != (kind_ == Kind::kLocal) || !key.starts_with("http")) return;
  // A caret marks the separate storage that a site has inside another's frame.
  if (key.find('^') != std::string::npos) {
    has_framed_sites_ = true;
    return;
  }
  const Place place = place_of(tab, key);
  Area& area = areas_[place];
  has_changed_ = was_written_ = true;
  if (!event.contains("key")) {
    clear(area);
  } else if (event.contains("newValue")) {
    set(area, string_member(event, "key"), string_member(event, "newValue"));
  } else {
    set(area, string_member(event, "key"), std::nullopt);
  }
  if (area.items.empty() && !area.is_over_limit) areas_.erase(place);
}

void WebStorage::replace(const Tab& tab, const std::string& key, const Items& items) {
  const Place place = place_of(tab, key);
  Area& area = areas_[place];
  if (area.is_over_limit || area.items != items) {
    has_changed_ = true;
    clear(area);
    for (const auto& [name, value] : items) set(area, name, value);
  }
  if (items.empty()) areas_.erase(place);
}

void WebStorage::clear(Area& area) {
  bytes_ -= area.bytes;
  area = {};
}

void WebStorage::set(Area& area, const std::string& name, const std::optional<std::string>& value) {
  if (area.is_over_limit) return;
  bytes_ -= area.bytes;
  if (const auto old = area.items.extract(name))
    area.bytes -= size_as_json(name) + size_as_json(old.mapped());
  if (value) {
    area.bytes += size_as_json(name) + size_as_json(*value);
    area.items.emplace(name, *value);
  }
  bytes_ += area.bytes;
  // The largest goes, so that one site's cache does not cost another its login.
  while (bytes_ > kMaxBytes) {
    Area& largest =
        std::ranges::max_element(areas_, {}, [](const auto& entry) { return entry.second.bytes; })->second;
    clear(largest);
    largest.is_over_limit = true;
  }
}

void WebStorage::forget_closed_tabs(Tabs& tabs) {
  for (auto entry = areas_.begin(); entry != areas_.end();) {
    if (tabs.with_main_frame(entry->first.first) != nullptr) {
      ++entry;
      continue;
    }
    clear(entry->second);
    entry = areas_.erase(entry);
    has_changed_ = true;
  }
}

Json WebStorage::storage_id(const std::string& key) const {
  return {{"storageKey", key}, {"isLocalStorage", kind_ == Kind::kLocal}};
}

std::string WebStorage::script_to_store(const Json& items) const {
  return fmt::format(
      "for (const [key, value] of Object.entries(JSON.parse({}))) {}Storage.setItem(key, value)",
      to_text(to_text(items)), kind_ == Kind::kLocal ? "local" : "session");
}

Json WebStorage::sites(const Tab* tab) const {
  Json sites = Json::object();
  for (const auto& [place, area] : areas_) {
    if (!area.is_over_limit && (tab == nullptr || place.first == tab->main_frame))
      sites[place.second] = area.items;
  }
  return sites;
}

void WebStorage::list_unkept(Json& unkept) const {
  const char* name = kind_ == Kind::kLocal ? "local" : "session";
  for (const auto& [place, area] : areas_) {
    if (!area.is_over_limit) continue;
    const std::string origin = place.second.substr(0, place.second.size() - 1);
    unkept.push_back(unkept_storage(
        fmt::format("The {} storage of {}", name, quote(origin)),
        fmt::format("the limit for all sites' {} storage is {} MiB", name, kMaxBytes >> 20), origin, true));
  }
  if (has_framed_sites_) {
    unkept.push_back(unkept_storage(fmt::format("The {} storage of frames from other sites", name),
                                    "only a page's own site has its storage kept", "", false));
  }
}

}  // namespace glovebox::agent
