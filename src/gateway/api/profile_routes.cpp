#include "call.hpp"
#include "glovebox/base/text.hpp"

namespace glovebox::gateway {
namespace {

Json describe_profile(const ProfileRecord& profile) {
  return {{"name", profile.name},
          {"subject", profile.subject.empty() ? Json() : Json(profile.subject)},
          {"created_at", to_rfc3339(profile.created_ms)},
          {"updated_at", to_rfc3339(profile.updated_ms)}};
}

}  // namespace

Task<> list_profiles(Call& call) {
  const auto profiles =
      co_await call.services.profiles.list(call.caller.id(), call.cursor(), call.page_size() + 1);
  co_await call.reply(200, page_of_rows(profiles, call.page_size(), describe_profile, &ProfileRecord::key));
}

Task<> delete_profile(Call& call) {
  CallerId owner = call.caller.id();
  if (call.query.contains("subject")) owner.subject = call.query["subject"];
  const std::string name = call.path_values.at(0);
  bool erased = false;
  if (call.caller.id().sees(owner)) erased = co_await call.services.profiles.erase(owner, name);
  if (!erased)
    throw Error(ErrorCode::kNotFound,
                "There is no profile " + quote(name) + ". GET /api/profiles lists them.");
  co_await call.reply_with_nothing();
}

}  // namespace glovebox::gateway
