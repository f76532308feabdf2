#include <fmt/format.h>
#include <unistd.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <iostream>

#include "commands.hpp"
#include "glovebox/gateway/gateway.hpp"
#include "glovebox/gateway/models/dialect.hpp"
#include "glovebox/protocol/engines.hpp"
#include "terminal.hpp"

namespace glovebox::cli {
namespace {

// Declares the commands, and keeps what the user chose.
struct CommandLine {
  CLI::App& add(CLI::App& parent, const std::string& name, const std::string& description, Command command) {
    CLI::App& added = *parent.add_subcommand(name, description);
    // A subcommand's callback runs before its parent's.
    added.callback([this, command] { chosen = chosen == nullptr ? command : chosen; });
    return added;
  }
  CLI::Option& words(CLI::App& command, const std::string& name, const std::string& description) {
    return *command.add_option(name, options.words, description)->type_name("");
  }
  template <typename Value = std::string>
  CLI::Option& field(CLI::App& command, const std::string& flag, const std::string& name,
                     const std::string& description) {
    return *command.add_option_function<Value>(
        flag, [this, name](const Value& value) { options.fields[name] = value; }, description);
  }
  void list_field(CLI::App& command, const std::string& flag, const std::string& name,
                  const std::string& description) {
    field<std::vector<std::string>>(command, flag, name, description).delimiter(',')->allow_extra_args(false);
  }
  void switch_field(CLI::App& command, const std::string& flag, const std::string& name,
                    const std::string& description) {
    command.add_flag_callback(flag, [this, name] { options.fields[name] = true; }, description);
  }
  // --NAME and --no-NAME. The description is the first one's.
  void on_off_field(CLI::App& command, const std::string& name, const std::string& description) {
    switch_field(command, "--" + name, name, description);
    const auto turn_off = [this, name] { options.fields[name] = false; };
    command.add_flag_callback("--no-" + name, turn_off, "The opposite of --" + name)
        ->excludes(command.get_option("--" + name));
  }
  void json_flag(CLI::App& command) { command.add_flag("--json", options.json, "Print the answer as JSON"); }
  CLI::Option* session_option(CLI::App& command) {
    return command.add_option("-s,--session", options.session_id, "Work in this session")->type_name("ID");
  }
  void continue_flags(CLI::App& command) {
    command.add_flag("-c,--continue", options.go_on, "Work in the last session")
        ->excludes(session_option(command));
  }
  void working_session_flags(CLI::App& command) {
    command.add_flag("--new", options.fresh, "Start a session, in place of the last one")
        ->excludes(session_option(command));
  }

  void browser_flags(CLI::App& command);
  void add_run();
  void add_tool_commands();
  void add_page_commands();
  void add_task_commands();
  void add_batch_commands();
  void add_account_commands();

  CLI::App app{"Glovebox runs a browser agent in a sealed box.", "glovebox"};
  Options options;
  Command chosen = nullptr;
};

void CommandLine::browser_flags(CLI::App& command) {
  const auto text = [&](const char* flag, const char* name, const char* description) {
    const auto take = [this, name](const std::string& value) { options.browser_fields[name] = value; };
    command.add_option_function<std::string>(flag, take, description);
  };
  text("--display", "display", "headless, or full for sites that refuse that");
  text("--locale", "locale", "Such as nb-NO");
  text("--time-zone", "time_zone", "Such as Europe/Oslo");
  text("--proxy", "proxy", "The name of one of the gateway's [proxies]");
  const auto take_size = [this](const std::pair<int, int>& size) {
    options.browser_fields["viewport"] = {{"width", size.first}, {"height", size.second}};
  };
  command.add_option_function<std::pair<int, int>>("--viewport", take_size, "Such as 390x844")
      ->delimiter('x')
      ->type_name("WIDTHxHEIGHT");
  const auto take_place = [this](const std::pair<double, double>& place) {
    options.browser_fields["geolocation"] = {{"latitude", place.first}, {"longitude", place.second}};
  };
  command.add_option_function<std::pair<double, double>>("--geolocation", take_place, "Such as 59.91,10.75")
      ->delimiter(',')
      ->type_name("LATITUDE,LONGITUDE");
}

void CommandLine::add_run() {
  CLI::App& run = add(app, "run", "Have the agent carry out an intent, and show each step", run_intent);
  words(run, "intent", "What to do, in words").required();
  field(run, "-u,--url", "url", "Open this first");
  continue_flags(run);
  field(run, "-m,--model", "model", "NAME or PROVIDER/NAME");
  field(run, "--effort", "effort", "How hard the model thinks, as its provider names it");
  field(run, "--engine", "engine", fmt::format("{}", fmt::join(engine_names(), ", ")));
  field(run, "--confirm", "confirm", "Which actions to ask about: none, risky or all");
  field(run, "--context", "context", "Text to work from");
  field(run, "--profile", "profile", "A saved login to start from and save to");
  field(run, "--browser", "browser", "The browser_id of a shared tab");
  switch_field(run, "--shell", "shell", "Offer the agent commands and files");
  on_off_field(run, "script", "Let the agent write scripts of browser actions");
  on_off_field(run, "interactive", "Answer the agent's questions here, as is usual on a terminal");
  switch_field(run, "--replay", "replay", "Reuse the steps that this intent took before, and record them");
  switch_field(run, "--screenshots", "screenshots", "Keep a picture of the page after each action");
  list_field(run, "--allow", "allowed_domains", "The only hosts that it may reach, with commas between");
  field<int>(run, "--max-steps", "max_steps", "The most model calls");
  field<double>(run, "--timeout", "timeout_s", "The most seconds");
  field<double>(run, "--max-cost", "max_cost_usd", "The most dollars");
  browser_flags(run);
  json_flag(run);
  run.footer(
      "Example: glovebox run 'fill Name with \"Ada\" and click Submit' --url demo.glovebox.internal\n"
      "Exit status: 0 completed, 1 failed, 2 refused or not reached, 3 a limit was hit, 130 cancelled.");
}

void CommandLine::add_tool_commands() {
  CLI::App& tool = add(app, "tool", "Call one tool, with no model", call_any_tool);
  words(tool, "call", "The tool's name, then NAME=TEXT and NAME:=JSON, or one JSON object").required();
  working_session_flags(tool);
  browser_flags(tool);
  json_flag(tool);
  tool.footer("Example: glovebox tool browser_click target=Submit count:=2");

  CLI::App& exec = add(app, "exec", "Run a command in the session's shell", execute);
  words(exec, "command", "One bash script, or a program and its arguments").required();
  exec.positionals_at_end();
  field(exec, "--cwd", "cwd", "Where to start, in place of /workspace");
  field<double>(exec, "--timeout", "timeout_s", "The most seconds (45)");
  working_session_flags(exec);
  json_flag(exec);
  exec.footer(
      "Example: glovebox exec 'ls -l downloads | head'\n"
      "Exit status: the command's, 124 at the time limit, 128 plus a signal, or 125 if it is not known.");

  CLI::App& copy = add(app, "cp", "Copy a file or folder to or from the workspace", copy_files);
  words(copy, "paths", "From and to. :PATH or SESSION_ID:PATH is in the workspace").required()->expected(2);
  working_session_flags(copy);
  copy.footer("Examples: glovebox cp data.csv :in/\n          glovebox cp :downloads .");
}

void CommandLine::add_page_commands() {
  CLI::App& screenshot = add(app, "screenshot", "Save a picture of a page", save_screenshot);
  CLI::App& pdf = add(app, "pdf", "Save a page as a PDF", save_pdf);
  CLI::App& read = add(app, "read", "Print a page as Markdown", read_page);
  for (CLI::App* command : {&screenshot, &pdf, &read}) {
    words(*command, "url", "The page. Without it, the one that the session has open").expected(0, 1);
    continue_flags(*command);
    browser_flags(*command);
  }
  screenshot.add_option("-o,--output", options.output_file, "The JPEG file (screenshot.jpg)");
  pdf.add_option("-o,--output", options.output_file, "The file (page.pdf)");
  switch_field(screenshot, "--full-page", "full_page", "The whole page, and not only the screen");
  for (CLI::App* command : {&screenshot, &read}) field(*command, "--target", "target", "Only this part");
}

void CommandLine::add_task_commands() {
  CLI::App& tasks = add(app, "tasks", "List, save, export and run tasks", list_tasks);
  CLI::App& put = add(tasks, "put", "Save a task from a JSON file, or from a session", put_task);
  words(put, "task", "Its name, and then the file").required()->expected(1, 2);
  session_option(put)->description("Take the steps from this session");
  CLI::App& get = add(tasks, "get", "Print a task, to keep in git or to put elsewhere", export_task);
  field<int>(get, "--version", "version", "An earlier one");
  CLI::App& erase = add(tasks, "delete", "Erase a task", delete_task);
  for (CLI::App* command : {&get, &erase}) words(*command, "name", "The task").required()->expected(1);
  CLI::App& run = add(tasks, "run", "Run a task once, and print its output", run_task);
  words(run, "task", "Its name, and then NAME=VALUE for each parameter").required();
  run.add_flag("-d,--detach", options.detaches, "Print its id, and do not wait");

  CLI::App& runs = add(app, "runs", "List the latest runs, or cancel one", list_runs);
  field(runs, "--task", "task", "Only this task's");
  words(add(runs, "cancel", "Cancel a run", cancel_run), "id", "Its run_id").required()->expected(1);
  CLI::App& approve = add(app, "approve", "Answer an approval that waits", answer_approval);
  words(approve, "id", "Its approval_id, which `glovebox status` shows").required()->expected(1);
  switch_field(approve, "--deny", "deny", "Say no");
  CLI::App& webhooks =
      add(app, "webhooks", "List the latest webhooks' messages, or send one again", list_deliveries);
  words(add(webhooks, "retry", "Send a message again", retry_delivery), "id", "Its delivery_id")
      .required()
      ->expected(1);
  for (CLI::App* command : {&tasks, &put, &run, &runs, &webhooks}) json_flag(*command);
}

void CommandLine::add_batch_commands() {
  CLI::App& batches =
      add(app, "batches", "Run a task for each row of a file, and list such batches", list_batches);
  field(batches, "--task", "task", "Only this task's");
  CLI::App& start = add(batches, "start", "Start a batch, and show its progress", start_batch);
  words(start, "task", "The task's name, and a CSV or JSON file").required()->expected(2);
  CLI::App& retry = add(batches, "retry", "Run its failed rows again", retry_batch);
  list_field(retry, "--statuses", "statuses", "Of failed,cancelled,needs_person (failed)");
  CLI::App& watch = add(batches, "watch", "Show its progress until it ends", watch_batch);
  CLI::App& results =
      add(batches, "results", "Print or save its rows, as CSV unless you ask for JSON", save_results);
  CLI::App& cancel = add(batches, "cancel", "Cancel it", cancel_batch);
  for (CLI::App* command : {&retry, &watch, &results, &cancel})
    words(*command, "id", "Its batch_id").required()->expected(1);
  for (CLI::App* command : {&start, &retry}) {
    field<int>(*command, "--concurrency", "concurrency", "How many rows run at once (4)");
    field<double>(*command, "--max-cost", "max_cost_usd", "The most dollars for the whole batch");
    command->add_flag("-d,--detach", options.detaches, "Print its id, and do not wait");
  }
  for (CLI::App* command : {&start, &retry, &watch, &results})
    command->add_option("-o,--output", options.output_file, "Save the results in this .csv or .json file");
  for (CLI::App* command : {&batches, &start, &retry, &watch, &results}) json_flag(*command);
}

void CommandLine::add_account_commands() {
  json_flag(add(app, "status", "Show whether the gateway is ready, and what waits", show_status));
  CLI::App& sessions = add(app, "sessions", "List sessions, or delete some", list_sessions);
  json_flag(sessions);
  CLI::App& erase = add(sessions, "delete", "Erase sessions with all their data", delete_sessions);
  words(erase, "ids", "Their ids").required();
  for (CLI::App* command : {&sessions, &erase})
    switch_field(*command, "--all-keys", "all", "Of any key, for an admin");

  CLI::App& keys = add(app, "keys", "List, make, rotate and revoke keys", list_keys);
  CLI::App& list = add(keys, "list", "List keys", list_keys);
  CLI::App& create = add(keys, "create", "Make a key, and print it once", create_key);
  words(create, "name", "What it is for").required()->expected(1);
  list_field(create, "--grants", "grants",
             "Of intent,sandbox,tab,evaluate,script,cdp,shell,files,private_network,tokens,admin,metrics "
             "(intent,sandbox)");
  list_field(create, "--allow", "allowed_domains", "The only hosts that it may reach");
  field(create, "--confirm", "confirm", "Its least level of approvals: none, risky or all");
  field(create, "--tier", "tier", "Its limits, from the gateway's config");
  field<double>(create, "--ttl", "ttl_s", "Seconds until it expires");
  CLI::App& rotate = add(keys, "rotate", "Give a key a new secret", rotate_key);
  field<double>(rotate, "--overlap", "overlap_s", "Seconds for which the old secret still works");
  CLI::App& revoke = add(keys, "revoke", "End a key, its tokens and its turns", revoke_key);
  for (CLI::App* command : {&rotate, &revoke}) words(*command, "id", "Its key_id").required()->expected(1);

  CLI::App& cost = add(app, "cost", "Show the spend, by day, key and model", show_cost);
  field(cost, "--from", "from", "The first day, like 2030-01-31");
  field(cost, "--to", "to", "The last day");
  field(cost, "--key-id", "key_id", "Only this key");
  for (CLI::App* command : {&keys, &list, &create, &rotate, &cost}) json_flag(*command);
}

gateway::Environment read_environment() {
  gateway::Environment environment;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text(*entry);
    const auto equals = text.find('=');
    if (equals != std::string_view::npos)
      environment.emplace(text.substr(0, equals), text.substr(equals + 1));
  }
  return environment;
}

// The commands that work on the gateway's own machine, from its config.
struct HostCommands {
  explicit HostCommands(CLI::App& app)
      : serve(*app.add_subcommand("serve", "Run the gateway")),
        doctor(*app.add_subcommand("doctor", "Check the config, secrets, sandbox and provider")),
        backup(*app.add_subcommand("backup", "Copy the gateway's data, whether it is running or not")),
        migrate(*app.add_subcommand("migrate", "Copy a stopped gateway's data folder into PostgreSQL")) {
    for (CLI::App* command : {&serve, &doctor, &backup, &migrate}) {
      command
          ->add_option("-c,--config", config_file, "A TOML file. GLOVEBOX_<SECTION>_<KEY> overrides its keys")
          ->type_name("FILE");
    }
    backup.add_option("folder", destination, "A new or empty folder for the copy")->required()->type_name("");
    migrate.add_option("folder", source, "The data folder. The default is [server] data_dir")->type_name("");
    backup.add_flag("--no-secrets", leaves_out_secrets, "Leave out the secrets that the gateway made");
  }

  [[nodiscard]] bool is_chosen() const {
    return serve.parsed() || doctor.parsed() || backup.parsed() || migrate.parsed();
  }
  [[nodiscard]] int run() const;

  CLI::App& serve;
  CLI::App& doctor;
  CLI::App& backup;
  CLI::App& migrate;
  std::string config_file;
  std::string destination;
  std::string source;
  bool leaves_out_secrets = false;
};

int HostCommands::run() const {
  try {
    const gateway::Environment environment = read_environment();
    const auto read_config = [&] {
      const gateway::ProviderApis apis = gateway::dialect_names();
      if (config_file.empty()) return gateway::parse_config("", "The config", environment, apis);
      return gateway::parse_config(gateway::read_text_file(config_file), config_file, environment, apis);
    };
    if (doctor.parsed())
      return gateway::doctor(read_config, environment, std::cout) ? EXIT_SUCCESS : EXIT_FAILURE;
    if (backup.parsed()) gateway::backup(read_config(), destination, !leaves_out_secrets, std::cout);
    if (migrate.parsed()) {
      const gateway::Config config = read_config();
      gateway::migrate(config, environment, source.empty() ? config.server.data_dir.string() : source,
                       std::cout);
    }
    if (serve.parsed()) gateway::serve(read_config(), environment);
    return EXIT_SUCCESS;
  } catch (const std::exception& problem) {
    std::cerr << "glovebox: " << problem.what() << '\n';
    return EXIT_FAILURE;
  }
}

// This exits the process itself, as the tasks that watch for signals and events would keep the loop running.
Task<> run_client(Executor executor, const CommandLine& line) {
  int status = kRefused;
  std::optional<Client> client;
  try {
    if (line.chosen == nullptr) {
      status = co_await log_in(executor, line.options);
    } else {
      status = co_await line.chosen(client.emplace(executor, Login::load()), line.options);
    }
  } catch (const Error& problem) {
    remark("glovebox: " + problem.message(), Tone::kBad);
    if (problem.code() == ErrorCode::kStepFailed) status = kFailed;
    if (problem.code() == ErrorCode::kCancelled) status = kCancelled;
  } catch (const std::exception& problem) {
    remark(std::string("glovebox: ") + problem.what(), Tone::kBad);
  }
  std::_Exit(status);
}

int run_program(int argc, char** argv) {
  CommandLine line;
  CLI::App& app = line.app;
  app.set_version_flag("--version", "glovebox " GLOVEBOX_VERSION);
  app.failure_message(CLI::FailureMessage::help);
  HostCommands host(app);
  CLI::App& login = *app.add_subcommand("login", "Check a key, and keep it for the commands below");
  line.words(login, "url", std::string("The gateway (") + kUsualUrl + ")").expected(0, 1);
  line.field(login, "--key", "key",
             "The key, where others may see it. Without this, it is read from the input");
  line.add_run();
  line.add_tool_commands();
  line.add_page_commands();
  line.add_task_commands();
  line.add_batch_commands();
  line.add_account_commands();
  app.require_subcommand(0, 1);
  app.footer("GLOVEBOX_URL and GLOVEBOX_KEY take the place of a login. NO_COLOR turns colour off.");
  try {
    app.parse(argc, argv);
    // CLI11's own check for this comes first, and so would hide the name of a mistyped command.
    if (app.get_subcommands().empty()) throw CLI::RequiredError::Subcommand(1);
  } catch (const CLI::ParseError& problem) {
    return app.exit(problem) == 0 ? 0 : kRefused;
  }
  if (host.is_chosen()) return host.run();
  run_loop([&line](Executor executor) { return run_client(std::move(executor), line); });
  return kRefused;
}

}  // namespace
}  // namespace glovebox::cli

int main(int argc, char** argv) {
  return glovebox::cli::run_program(argc, argv);
}
