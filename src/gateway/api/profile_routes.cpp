#include "call.hpp"
#include "glovebox/base/text.hpp"
#include "glovebox/gateway/store/profile_store.hpp"

namespace glovebox::gateway {
namespace {

Json describe_profile(const ProfileRecord& profile) {
  return {{"name", profile.name},
          {"subject", profile.subject.empty() ? Json() : Json(profile.subject)},
          {"created_at", to_rfc3339(profile.created_ms)},
          {"updated_at", to_rfc3339(profile.updated_ms)}};
}

Task<> list_profiles(Call& call, ProfileStore& profiles) {
  const auto listed = co_await profiles.list(call.caller.id(), call.cursor(), call.page_size() + 1);
  co_await call.reply(200, page_of_rows(listed, call.page_size(), describe_profile, &ProfileRecord::key));
}

Task<> delete_profile(Call& call, ProfileStore& profiles) {
  const std::string name = call.path_values.at(0);
  const bool erased = co_await profiles.erase(call.named_owner(), name);
  if (!erased)
    throw Error(ErrorCode::kNotFound,
                "There is no profile " + quote(name) + ". GET /api/profiles lists them.");
  co_await call.reply_with_nothing();
}

}  // namespace

Routes profile_routes(ProfileStore& profiles) {
  return {
      {"GET", "/api/profiles", given(list_profiles, profiles), {}, {"limit", "cursor"}},
      {"DELETE", "/api/profiles/{name}", given(delete_profile, profiles), {}, {"subject"}},
  };
}

}  // namespace glovebox::gateway
