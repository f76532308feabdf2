#pragma once

#include <functional>

#include "agent/door/door_client.hpp"
#include "glovebox/agent/browser/guard.hpp"
#include "glovebox/protocol/messages.hpp"
#include "glovebox/protocol/typed_text.hpp"

namespace glovebox::agent {

// The rules that the gateway sent with the latest turn. No value that was ever secret leaves the mask.
class SessionGuard final : public Guard {
 public:
  // Has the gateway put the question. Throws "refused" if a yes no longer holds.
  using Approver = std::function<Task<Verdict>(std::string summary)>;

  explicit SessionGuard(DoorClient& door) : door_(door) {}

  void set_approver(Approver approver) { approver_ = std::move(approver); }
  void apply(const door::to_agent::Rules& rules);
  // For what the caller has itself asked for, which needs no approval.
  void set_exempt(bool is_exempt) { is_exempt_ = is_exempt; }
  // What a person typed is masked as a secret is, unless it is so short that it would match anywhere.
  void keep_secret(const std::vector<TypedText::Run>& typed);
  [[nodiscard]] const SecretMask& typed_mask() const { return typed_mask_; }
  [[nodiscard]] bool scripts_have_web() const { return scripts_have_web_; }
  // For approvals, in all.
  [[nodiscard]] Duration time_waited() const { return time_waited_; }
  // Tells the model which secrets it has. Empty if there are none.
  [[nodiscard]] std::string describe_secrets() const;

  [[nodiscard]] Confirm confirm() const override { return is_exempt_ ? Confirm::kNone : confirm_; }
  [[nodiscard]] const std::vector<std::string>& risky_names() const override { return risky_names_; }
  Task<> require_approval(std::string summary) override;
  [[nodiscard]] int secrets_version() const override { return secrets_version_; }
  [[nodiscard]] const SecretMask& mask() const override { return mask_; }
  [[nodiscard]] std::vector<SecretMask::Secret> secrets_for(const std::string& origin) const override;
  Task<std::string> fill_in(std::string text, std::string origin) override;
  void mask_base64_of(const std::string& text) override;

 private:
  [[nodiscard]] bool is_for(const std::string& name, const std::string& origin) const;
  Task<std::string> value_of(std::string name, std::string origin);

  DoorClient& door_;
  Approver approver_;
  Confirm confirm_ = Confirm::kNone;
  bool is_exempt_ = false;
  bool scripts_have_web_ = false;
  Duration time_waited_{};
  std::vector<std::string> risky_names_;
  std::map<std::string, door::to_agent::Secret> secrets_;  // by name
  bool has_secrets_ = false;                               // or has had some, so that `secrets_` may be empty
  int secrets_version_ = 0;
  SecretMask mask_;
  SecretMask typed_mask_;
  std::vector<TypedText::Run> typed_;
  SecretMask typable_;  // the present values, and the codes made since they were set
};

}  // namespace glovebox::agent
