#include <fcntl.h>

#include "glovebox/base/files.hpp"
#include "glovebox/gateway/config/crypto.hpp"
#include "glovebox/gateway/config/secrets.hpp"
#include "support.hpp"

namespace glovebox::gateway {
namespace {

Config config_from(std::string_view toml, Environment environment = {}) {
  environment.emplace("HOME", "/home/ada");
  return parse_config(toml, "g.toml", environment, {"anthropic", "openai"});
}

}  // namespace

TEST(Config, AVariableOverridesTheFile) {
  const Config config = config_from("[sandbox]\r\nwarm = 5\r\nidle_s = 1.5\r\n",
                                    {{"GLOVEBOX_SANDBOX_WARM", "7"},
                                     {"GLOVEBOX_SERVER_ALLOWED_ORIGINS", "https://A.com/, http://b:1"},
                                     {"GLOVEBOX_PROVIDERS_LOCAL_URL", "localhost:9/"}});
  EXPECT_EQ(config.sandbox.warm, 7);
  EXPECT_EQ(config.sandbox.idle_s, 1.5);
  EXPECT_THAT(config.server.allowed_origins, ElementsAre("https://a.com", "http://b:1"));
  EXPECT_EQ(config.providers.at("local").url, "http://localhost:9");
  EXPECT_EQ(config.resolve_model("local/org/name").name, "org/name");
  EXPECT_EQ(config.server.data_dir, "/home/ada/.local/state/glovebox");
}

TEST(Config, AVariableThatNothingReadsGetsAWarningWithoutItsValue) {
  const std::map<std::string, std::string> meant = {
      {"GLOVEBOX_LIMIT_USD_PER_DAY", "GLOVEBOX_LIMITS_USD_PER_DAY"},
      {"GLOVEBOX_SECRET_ANTROPIC_API_KEY", "GLOVEBOX_SECRET_ANTHROPIC_API_KEY"},
      {"GLOVEBOX_SECRETS_OWNER_KEY", "GLOVEBOX_SECRET_OWNER_KEY"},
      {"GLOVEBOX_KEYS", "GLOVEBOX_KEY"}};
  for (const auto& [name, known] : meant) {
    EXPECT_THAT(config_from("", {{name, "plum"}}).warnings,
                ElementsAre(testing::AllOf(HasSubstr('"' + name + '"'), HasSubstr(known + "?"),
                                           Not(HasSubstr("plum")))));
  }
  EXPECT_EQ(
      config_from("", {{"GLOVEBOX_PORT", "80"}, {"GLOVEBOX_TIERS_ABSENT_MAX_STEPS", "1"}}).warnings.size(),
      2);
}

TEST(Config, SecretsTheCommandLineAndServiceLinksGetNoWarning) {
  Environment environment = {{"GLOVEBOX_SANDBOX_WARM", "1"}, {"OTHER", "x"}};
  for (const std::string name :
       {"URL", "KEY", "SECRET_OWNER_KEY", "SECRET_JWT_SECRET", "SECRET_STORAGE_KEY",
        "SECRET_ANTHROPIC_API_KEY", "SECRET_PROXY_CREDENTIALS", "SECRET_OSLO_PROXY_CREDENTIALS",
        "SECRET_TEAM", "SERVICE_HOST", "SERVICE_PORT", "SERVICE_PORT_HTTP", "PORT", "PORT_8787_TCP",
        "PORT_8787_TCP_ADDR", "PORT_8787_TCP_PORT", "SANDBOX_SERVICE_HOST", "SANDBOX_PORT"})
    environment["GLOVEBOX_" + name] = "x";
  const Config config = config_from(
      "proxies.oslo.url = 'oslo.example:3128'\nproviders.anthropic.headers = { X-Team = '{{team}}' }",
      environment);
  EXPECT_THAT(config.warnings, IsEmpty());
}

TEST(Config, TheBrowsersDefaultsAreWrittenAsASessionsFields) {
  const Config config = config_from(
      "[browser]\nlocale = 'ES-419'\nproxy = 'oslo'\nviewport = { width = 800, height = 600 }\n"
      "geolocation = { latitude = -1.5, longitude = 2 }",
      {{"GLOVEBOX_BROWSER_VIEWPORT_HEIGHT", "700"}, {"GLOVEBOX_PROXIES_OSLO_URL", "oslo.example:3128"}});
  const BrowserSetup wanted{.locale = "es-419", .viewport = {800, 700}, .geolocation = Geolocation{-1.5, 2}};
  EXPECT_EQ(config.browser.setup, wanted);
  EXPECT_EQ(config.proxies.at(config.browser.proxy).address.text(), "oslo.example:3128");
}

TEST(Config, AMistakeIsNamedWithItsLine) {
  const std::map<std::string, std::string> mistakes = {
      {"\n[sandbx]\nwarm = 1", R"(line 3: "sandbx.warm" is an unknown key. Did you mean "sandbox.warm")"},
      {"sandbox.warm = \"2\"", R"(line 1: "sandbox.warm" must be a number)"},
      {"sandbox.max = 0", "must be from 1"},
      {"[server\n", "line 1: this is not valid TOML"},
      {"server.listen = \"example.com:80\"", "an IP address"},
      {"browser.locale = \"norsk\"", "not a language tag"},
      {"browser.time_zone = \"CET\"", "not a time zone"},
      {"browser.geolocation.latitude = 1", "go together"},
      {"browser.proxy = \"oslo\"", "which has none"},
      {"proxies.oslo.url = \"\"", "[proxies.oslo] has no url"},
      {"proxies.oslo.url = \"http://a:b@c.com\"", "the secret oslo_proxy_credentials"},
      {"model.default = \"nobody/x\"", "model.default"},
      {"providers.anthropic.url = \"https://a:b@c.com\"", "password"}};
  for (const auto& mistake : mistakes)
    EXPECT_THAT(error_of([&] { config_from(mistake.first); }), HasSubstr(mistake.second));
}

TEST(Config, KubernetesTakesAPodsOwnCredentialsOnlyWithoutAUrl) {
  const Environment pod = {{"GLOVEBOX_SANDBOX_BACKEND", "kubernetes"},
                           {"GLOVEBOX_KUBERNETES_DOOR_HOST", "fd00::7"},
                           {"GLOVEBOX_KUBERNETES_NODE_SELECTOR", "a/b = c, d="},
                           {"KUBERNETES_SERVICE_HOST", "fd00::1"},
                           {"KUBERNETES_SERVICE_PORT", "6443"}};
  const KubernetesConfig inside = config_from("", pod).kubernetes;
  EXPECT_EQ(inside.url, "https://[fd00::1]:6443");
  EXPECT_EQ(inside.token_file, "/var/run/secrets/kubernetes.io/serviceaccount/token");
  EXPECT_THAT(inside.node_selector, ElementsAre(std::pair("a/b", "c"), std::pair("d", "")));
  const KubernetesConfig other =
      config_from("[kubernetes]\nurl = 'other:6443/'\ntoken_file = 't'", pod).kubernetes;
  EXPECT_EQ(other.url, "https://other:6443");
  EXPECT_EQ(other.token_file, "/run/secrets/t");
  EXPECT_EQ(other.ca_file, "");
}

TEST(Config, AMistakeInKubernetesIsNamed) {
  const std::map<std::string, std::string> mistakes = {
      {"", "not in a Pod, so set url"},
      {"url = 'https://a'", "needs token_file"},
      {"url = 'http://10.0.0.1:8080'", "with https://"},
      {"token = 'x'", "A secret is never a setting"},
      {"url = 'http://localhost:8001'\ndoor_host = '127.0.0.1'", "at which Pods reach this gateway"},
      {"door_host = 'glovebox.svc'", "cannot look up names"},
      {"node_selector = ['fast']", "LABEL=VALUE"},
      {"url = 'http://localhost:8001'\ndoor_host = '10.0.0.1'\nprobe_port = 8788", "must differ"}};
  for (const auto& mistake : mistakes) {
    const std::string text = "sandbox.backend = 'kubernetes'\n[kubernetes]\n" + mistake.first;
    EXPECT_THAT(error_of([&] { config_from(text); }), HasSubstr(mistake.second));
  }
}

TEST(Secrets, AreReadAsEditorsSaveThem) {
  using namespace std::string_literals;
  const ScratchFolder folder;
  Config config;
  config.server.data_dir = config.server.secrets_dir = folder.path();
  for (const std::string& saved : {"sk\n"s, "\xEF\xBB\xBFsk\r\n"s, "\"sk\" \n"s, "\xFF\xFEs\0k\0\r\0\n\0"s}) {
    write_private_file(folder.path() / "anthropic_api_key", saved);
    EXPECT_EQ(load_secrets(config, {}).providers.keys.at("anthropic"), "sk");
  }
  EXPECT_EQ(load_secrets(config, {}).storage_key, load_secrets(config, {}).storage_key);
  write_private_file(folder.path() / "anthropic_api_key", "one\ntwo");
  EXPECT_THAT(error_of([&] { load_secrets(config, {}); }), HasSubstr("several lines"));
}

TEST(Sealer, OpensOnlyWhatIsUntouchedAndItsOwn) {
  const Sealer sealer("key");
  const std::string sealed = sealer.seal("cookie", "ses_a");
  EXPECT_EQ(sealer.open(sealed, "ses_a"), "cookie");
  EXPECT_NE(sealer.seal("cookie", "ses_a"), sealed);
  EXPECT_FALSE(sealer.open(sealed, "ses_b"));
  EXPECT_FALSE(Sealer("other").open(sealed, "ses_a"));
  for (std::size_t at = 0; at < sealed.size(); ++at) {
    std::string changed = sealed;
    changed[at] ^= 1;
    EXPECT_FALSE(sealer.open(changed, "ses_a"));
    EXPECT_FALSE(sealer.open(sealed.substr(0, at), "ses_a"));
  }
}

}  // namespace glovebox::gateway
