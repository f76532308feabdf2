#include "route_table.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "glovebox/base/text.hpp"

namespace glovebox::gateway {
namespace {

// What the placeholders match, still encoded.
std::optional<std::vector<std::string_view>> match(std::string_view pattern, std::string_view path) {
  std::vector<std::string_view> given = split(path, '/');
  if (given.size() > 2 && given.back().empty()) given.pop_back();
  const std::vector<std::string_view> wanted = split(pattern, '/');
  const bool takes_rest = pattern.ends_with("...}");
  if (takes_rest ? given.size() < wanted.size() : given.size() != wanted.size()) return std::nullopt;
  std::vector<std::string_view> values;
  for (std::size_t index = 0; index < wanted.size(); ++index) {
    if (wanted[index].starts_with('{')) {
      values.push_back(given[index]);
    } else if (wanted[index] != given[index]) {
      return std::nullopt;
    }
  }
  if (takes_rest) values.back() = path.substr(values.back().data() - path.data());
  return values;
}

}  // namespace

const Route& find_route(Call& call, const Routes& routes) {
  const net::HttpHead& request = call.exchange.request();
  std::vector<std::string_view> methods;
  for (const Route& route : routes) {
    if (!match(route.pattern, call.path)) continue;
    if (route.method == request.method) return route;
    methods.push_back(route.method);
  }
  if (methods.empty()) {
    throw Error(ErrorCode::kNotFound, fmt::format("There is no route {}. Post an intent to /run or /stream.",
                                                  quote(request.path())));
  }
  const std::string allowed = fmt::format("{}", fmt::join(methods, ", "));
  call.exchange.extra_headers().set("Allow", allowed);
  throw Error(ErrorCode::kMethodNotAllowed,
              fmt::format("This route takes {}, not {}.", allowed, quote(request.method)));
}

void read_target(Call& call, const Route& route) {
  const net::HttpHead& request = call.exchange.request();
  for (const std::string_view value :
       match(route.pattern, call.path).value_or(std::vector<std::string_view>())) {
    call.path_values.push_back(percent_decode(value));
  }
  // Probes add parameters of their own to defeat caches.
  if (request.path().size() == request.target.size() || (!route.needs_key && route.parameters.empty()))
    return;
  for (const std::string_view pair :
       split(std::string_view(request.target).substr(request.path().size() + 1), '&')) {
    if (pair.empty()) continue;
    const std::string_view spelled = pair.substr(0, pair.find('='));
    const std::string name = percent_decode(spelled);
    if (std::ranges::count(route.parameters, name) == 0) {
      throw invalid_request(fmt::format(
          "{} is an unknown query parameter. This route takes {}.", quote(name),
          route.parameters.empty() ? "none" : fmt::format("{}", fmt::join(route.parameters, ", "))));
    }
    const std::string_view value = pair.substr(std::min(pair.size(), spelled.size() + 1));
    if (!value.empty()) call.query[name] = percent_decode(replace_all(value, "+", " "));
  }
}

}  // namespace glovebox::gateway
