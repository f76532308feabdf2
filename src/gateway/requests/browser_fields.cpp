#include "browser_fields.hpp"

#include "glovebox/gateway/config/regions.hpp"

namespace glovebox::gateway {
namespace {

Json read_viewport(const Fields& request, const Json& given) {
  const auto incomplete = [&] {
    return request.error("viewport", R"(must be like {"width": 1280, "height": 720}.)");
  };
  if (!given.is_object()) throw incomplete();
  const Fields sides(given, {"width", "height"}, "viewport.");
  const auto width = sides.integer("width", Viewport::kShortestSide, Viewport::kLongestSide);
  const auto height = sides.integer("height", Viewport::kShortestSide, Viewport::kLongestSide);
  if (!width || !height) throw incomplete();
  return {{"width", *width}, {"height", *height}};
}

Json read_geolocation(const Fields& request, const Json& given) {
  const auto incomplete = [&] {
    return request.error("geolocation", R"(must be like {"latitude": 59.91, "longitude": 10.75}.)");
  };
  if (!given.is_object()) throw incomplete();
  const Fields degrees(given, {"latitude", "longitude"}, "geolocation.");
  const auto latitude = degrees.number("latitude", -90, 90);
  const auto longitude = degrees.number("longitude", -180, 180);
  if (!latitude || !longitude) throw incomplete();
  return {{"latitude", *latitude}, {"longitude", *longitude}};
}

}  // namespace

Json read_browser_fields(const Fields& fields, const Config& config) {
  Json read = Json::object();
  if (const auto display = fields.choice("display", {"headless", "full"})) read["display"] = *display;
  if (const auto locale = fields.string("locale"))
    fields.blame("locale", [&] { read["locale"] = checked_locale(*locale); });
  if (const auto zone = fields.string("time_zone"))
    fields.blame("time_zone", [&] { read["time_zone"] = checked_time_zone(*zone); });
  if (const Json* viewport = fields.find("viewport")) read["viewport"] = read_viewport(fields, *viewport);
  if (const Json* place = fields.find("geolocation")) read["geolocation"] = read_geolocation(fields, *place);
  if (const auto proxy = fields.string("proxy")) {
    fields.blame("proxy", [&] { config.require_proxy(*proxy); });
    read["proxy"] = *proxy;
  }
  return read;
}

}  // namespace glovebox::gateway
