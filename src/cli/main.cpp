#include <unistd.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <iostream>

#include "glovebox/gateway/gateway.hpp"

namespace {

glovebox::gateway::Environment read_environment() {
  glovebox::gateway::Environment environment;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text(*entry);
    const auto equals = text.find('=');
    if (equals != std::string_view::npos)
      environment.emplace(text.substr(0, equals), text.substr(equals + 1));
  }
  return environment;
}

}  // namespace

int main(int argc, char** argv) {
  CLI::App app("Glovebox runs a browser agent in a sealed box.", "glovebox");
  app.set_version_flag("--version", "glovebox " GLOVEBOX_VERSION);
  app.require_subcommand(1);
  app.failure_message(CLI::FailureMessage::help);
  std::string config_file;
  CLI::App* serve_command = app.add_subcommand("serve", "Run the gateway");
  CLI::App* doctor_command = app.add_subcommand("doctor", "Check the config, secrets, sandbox and provider");
  for (CLI::App* command : {serve_command, doctor_command}) {
    command
        ->add_option("-c,--config", config_file, "A TOML file. GLOVEBOX_<SECTION>_<KEY> overrides its keys")
        ->type_name("FILE");
  }
  CLI11_PARSE(app, argc, argv);

  try {
    using namespace glovebox::gateway;
    const Environment environment = read_environment();
    const auto read_config = [&] {
      if (config_file.empty()) return parse_config("", "The config", environment);
      return parse_config(read_text_file(config_file), config_file, environment);
    };
    if (doctor_command->parsed())
      return doctor(read_config, environment, std::cout) ? EXIT_SUCCESS : EXIT_FAILURE;
    serve(read_config(), environment);
    return EXIT_SUCCESS;
  } catch (const std::exception& problem) {
    std::cerr << "glovebox: " << problem.what() << '\n';
    return EXIT_FAILURE;
  }
}
