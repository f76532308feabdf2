#pragma once

#include <optional>
#include <string>

#include "glovebox/protocol/record.hpp"

namespace glovebox {

// Chromium's headless shell, or the ordinary Chromium on a virtual screen.
GLOVEBOX_ENUM(Display, kHeadless, kFull)

// The size of a page's window, in CSS pixels.
struct Viewport {
  static constexpr int kShortestSide = 200;
  static constexpr int kLongestSide = 3840;

  int width = 1280;
  int height = 720;
  bool operator==(const Viewport&) const = default;
};
GLOVEBOX_RECORD(Viewport, width, height)

// In degrees.
struct Geolocation {
  double latitude = 0;
  double longitude = 0;
  bool operator==(const Geolocation&) const = default;
};
GLOVEBOX_RECORD(Geolocation, latitude, longitude)

// What a sandbox's Chromium is started with, and keeps until it ends. The gateway has checked every value.
struct BrowserSetup {
  Display display = Display::kHeadless;
  std::string locale = "en-US";
  std::string time_zone = "UTC";
  Viewport viewport;
  std::optional<Geolocation> geolocation;
  bool operator==(const BrowserSetup&) const = default;
};
GLOVEBOX_RECORD(BrowserSetup, display, locale, time_zone, viewport, geolocation)

void to_json(Json& json, const BrowserSetup& setup);
// A member that is missing has its default, and any other member is ignored.
void from_json(const Json& json, BrowserSetup& setup);

}  // namespace glovebox
