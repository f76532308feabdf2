#pragma once

#include "agent/browser/chromium/tabs.hpp"

namespace glovebox::agent {

// A mirror of local storage, or of every tab's session storage. It follows Chromium's events, so that saving
// needs no answer from a page, and covers sites that are no longer open. A site's items are kept whole or not
// at all.
class WebStorage {
 public:
  enum class Kind : std::uint8_t { kLocal, kSession };
  using Items = std::map<std::string, std::string>;
  // As JSON, for all sites together.
  static constexpr std::size_t kMaxBytes = std::size_t{8} << 20;

  explicit WebStorage(Kind kind) : kind_(kind) {}

  // For any of DOMStorage's events. `key` names a site with a "/" at its end, as Chromium does.
  void take_event(const Tab& tab, const Json& event);
  void replace(const Tab& tab, const std::string& key, const Items& items);
  void forget_closed_tabs(Tabs& tabs);

  // The argument that names a site's storage to Chromium.
  [[nodiscard]] Json storage_id(const std::string& key) const;
  // A script that stores the items in the page that it runs in.
  [[nodiscard]] std::string script_to_store(const Json& items) const;

  // Whether it has changed since the last call.
  bool take_change() { return std::exchange(has_changed_, false); }
  // Whether a page has written to it since the last call.
  bool take_write() { return std::exchange(was_written_, false); }
  // Each site's items, by key. For session storage they are that tab's.
  [[nodiscard]] Json sites(const Tab* tab) const;
  void list_unkept(Json& unkept) const;

 private:
  struct Area {
    Items items;
    std::size_t bytes = 0;
    bool is_over_limit = false;  // it has no items then, and follows no events until it is cleared or read
  };
  using Place = std::pair<FrameId, std::string>;  // the tab, for session storage, and the site

  [[nodiscard]] Place place_of(const Tab& tab, const std::string& key) const;
  void clear(Area& area);
  void set(Area& area, const std::string& name, const std::optional<std::string>& value);

  Kind kind_;
  std::map<Place, Area> areas_;
  std::size_t bytes_ = 0;
  bool has_changed_ = false;
  bool was_written_ = false;
  bool has_framed_sites_ = false;
};

}  // namespace glovebox::agent
