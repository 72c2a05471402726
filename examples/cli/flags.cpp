#include "flags.hpp"

#include "team.hpp"

#include <cmath>

namespace cli {
namespace {

/// An empty value usually comes from a shell variable that is not set, and must not pass for no restriction.
std::string refuse_empty(std::string const& value) { return value.empty() ? "the value is empty" : ""; }

template <class Value>
void add_repeated(CLI::App& group, char const* name, std::vector<Value>& values, char const* type,
                  std::string const& help) {
  group.add_option(name, values, help + " (repeats)")
      ->type_name(type)
      ->allow_extra_args(false)
      ->check(refuse_empty);
}

template <class Choice, class Target>
void add_choice(CLI::App& group, char const* name, Target& target,
                std::map<std::string, Choice> const& choices, char const* help) {
  group
      .add_option_function<std::string>(
          name, [&target, choices](auto const& word) { target = choices.at(word); }, help)
      ->check(CLI::IsMember(choices));
}

/// Takes seconds, and gives `set` the duration.
template <class Set>
void add_seconds(CLI::App& group, std::string const& name, std::string const& help, Set set) {
  auto const convert = [name, set](double seconds) {
    if (!std::isnormal(seconds) || seconds < 0 || seconds > 1e7)
      throw CLI::ValidationError(name, "give a number of seconds above 0, up to 10000000");
    set(std::chrono::ceil<std::chrono::milliseconds>(std::chrono::duration<double>(seconds)));
  };
  group.add_option_function<double>(name, convert, help)->type_name("SECONDS");
}

void add_file(CLI::App& group, char const* name, std::filesystem::path& target, char const* help) {
  group.add_option(name, target, help)->type_name("FILE")->transform([](std::string const& path) {
    return std::filesystem::absolute(path).string();
  });
}

void add_files(CLI::App& command, run_arguments& arguments) {
  auto& options = arguments.options;
  auto& group = *command.add_option_group("Files");
  group.add_option("--repo", options.repository, "A folder in the repository; by default, the current one")
      ->type_name("DIR");
  group.add_option("--rev", options.revision, "Work on this revision, read-only, and not on the checkout")
      ->type_name("REV");
  group.add_option("--base", options.base, "What diff compares with")
      ->type_name("REV")
      ->capture_default_str();
  add_repeated(group, "--allow", options.allow, "GLOB", "Only these paths may be read and written");
  add_repeated(group, "--expose", options.expose, "GLOB", "Ignored or secret files that agents may see");
  group.add_flag("--patch-only", arguments.patch_only, "Never touch the checkout; leave changes.patch");
  group.add_option("--branch", options.branch_prefix, "Also leave each draft as a branch under this name")
      ->type_name("PREFIX");
  group.add_flag_function(
      "--no-agents-md", [&](auto count) { options.agents_md = count <= 0; },
      "Do not give AGENTS.md to the agents");
  group.add_flag("--no-agent-files", arguments.skips_agent_files,
                 "Do not read roles from .remit, .claude and .opencode");
  add_file(group, "--mcp-config", arguments.mcp_config,
           "MCP servers whose tools the root may call, each time with approval");
}

void add_broker(CLI::App& command, remote::broker_settings& broker) {
  auto& group = *command.add_option_group("Workers");
  group.add_option("--nats", broker.url, "The NATS server through which children go to workers")
      ->type_name("URL");
  group.add_option("--nats-pool", broker.pool, "Those who give the same name share their work")
      ->type_name("NAME")
      ->capture_default_str();
  add_file(group, "--nats-creds", broker.credentials, "A credentials file");
  add_file(group, "--nats-ca", broker.authority, "Certificates to trust; TLS is then required");
  add_file(group, "--nats-cert", broker.certificate, "A client certificate");
  add_file(group, "--nats-key", broker.key, "Its private key");
  add_seconds(group, "--nats-lease", "A child whose worker is silent this long goes to another (default 8)",
              [&](auto time) { broker.lease = time; });
}

void add_model(CLI::App& command, model_arguments& models) {
  auto& group = *command.add_option_group(
      "Model",
      "OPENAI_API_KEY and ANTHROPIC_API_KEY go only to their makers, or to OPENAI_BASE_URL and ANTHROPIC_BASE_URL");
  add_repeated(group, "--model", models.names, "[ROLE=|@ID=]NAME",
               "The model of every agent, of a role, or of one child");
  add_choice<http::wire_format>(group, "--api", models.format, wire_formats(),
                                "The wire format; by default, by the URL, or else by the model's name");
  group
      .add_option("--base-url", models.endpoint.base_url,
                  "The endpoint; by default, the one in those variables, or else OpenAI's or Anthropic's")
      ->type_name("URL")
      ->check(refuse_empty);
  group
      .add_option("--api-key-env", models.endpoint.api_key_env, "The variable that holds this endpoint's key")
      ->type_name("NAME")
      ->check(refuse_empty);
  add_repeated(group, "--price", models.prices, "[MODEL=]IN,OUT[,CACHED[,WRITTEN]]",
               "The price of a million tokens");
  add_repeated(group, "--context-tokens", models.contexts, "[MODEL=]N",
               "Near this, an agent goes on from a summary; by default 200000");
  group.add_option("--max-output-tokens", models.endpoint.max_output_tokens, "In one reply")
      ->type_name("N")
      ->check(CLI::PositiveNumber.description(""));
  add_seconds(group, "--idle-timeout", "A request that is silent this long is tried again (default 300)",
              [&](auto time) { models.endpoint.timeouts.idle = time; });
}

void add_oversight(CLI::App& command, run_arguments& arguments) {
  auto& group = *command.add_option_group("Oversight");
  group.add_option("--approve", arguments.approve, "Who allows edits; with no terminal, ask denies")
      ->check(CLI::IsMember({"ask", "all", "none"}))
      ->capture_default_str();
  add_repeated(group, "--hook", arguments.hooks, "COMMAND",
               "Run before each call and step; a non-zero exit denies");
  add_seconds(group, "--hook-timeout", "A slower hook denies (default 10)",
              [&](auto time) { arguments.hook_timeout = time; });
}

void add_checks(CLI::App& command, run_arguments& arguments) {
  using enum sandbox_kind;
  auto& sandbox = arguments.options.sandbox;
  auto& group = *command.add_option_group("Checks");
  add_repeated(group, "--check", arguments.checks, "NAME=COMMAND",
               "A command that agents may run by name, in a sandbox");
  add_seconds(group, "--check-timeout", "A slower check fails (default 600)",
              [&](auto time) { arguments.check_timeout = time; });
  add_repeated(group, "--check-env", sandbox.environment, "NAME", "A variable to pass to checks");
  add_repeated(group, "--toolchain", arguments.toolchains, "DIR",
               "One more folder that checks may read; a relative one is in your home");
  group.add_flag("--check-network", sandbox.network, "Let checks use the network");
  add_choice<sandbox_kind>(group, "--sandbox", sandbox.kind,
                           {{"auto", automatic},
                            {"overlay", overlay},
                            {"copy", copy},
                            {"landlock", landlock},
                            {"unconfined", unconfined}},
                           "How checks are confined");
}

void add_limits(CLI::App& command, run_options& options) {
  auto& group = *command.add_option_group("Limits");
  auto const add = [&](char const* name, auto& value, char const* help,
                       std::size_t most = 1'000'000'000'000) {
    group.add_option(name, value, help)
        ->type_name("N")
        ->check(CLI::Range(std::size_t{1}, most).description(""))
        ->capture_default_str();
  };
  add("--max-steps", options.budget.root_steps, "Model turns of the root", ceilings::root_steps);
  add("--max-children", options.limits.children, "Children in one dispatch", ceilings::children);
  add("--max-child-steps", options.limits.child_steps, "Model turns of one child", ceilings::child_steps);
  add("--max-transaction-steps", options.limits.transaction_steps, "Edits in one transaction",
      ceilings::transaction_steps);
  add("--max-concurrent", options.budget.concurrent, "Children at work at one time");
  add("--max-agents", options.budget.agents, "Children in the whole run", ceilings::agents);
  add("--max-requests", options.budget.requests, "Model turns in the whole run");
  add("--max-tokens", options.budget.tokens, "Tokens in the whole run");
  group.add_option("--max-cost", options.budget.cost, "For the whole run, by --price")
      ->type_name("AMOUNT")
      ->check(CLI::PositiveNumber.description(""));
  add_choice<schedule>(group, "--schedule", options.schedule,
                       {{"waves", schedule::waves}, {"eager", schedule::eager}},
                       "Start children wave by wave (default), or each once its dependencies end");
  add_seconds(group, "--timeout", "Time for the whole run", [&](auto time) { options.budget.time = time; });
}

std::vector<CLI::Option*> grouped_options(CLI::App& command) {
  std::vector<CLI::Option*> all;
  for (auto* const group : command.get_subcommands({}))
    for (auto* const option : group->get_options()) all.push_back(option);
  return all;
}

/// Tells whether `stored` names a server other than the one that was `given`, so that its key is not for this
/// one. A URL that was not kept counts as another.
bool names_other_server(json const& stored, CLI::Option const& given) {
  auto const url = stored.find("--base-url");
  return url != stored.end() && (url->empty() || given.count() == 0 ||
                                 !http::same_origin(url->back().get<std::string>(), given.results().back()));
}

} // namespace

void add_run_flags(CLI::App& command, run_arguments& arguments) {
  command.add_flag("--json", arguments.json, "Print the result as one JSON object");
  add_files(command, arguments);
  add_model(command, arguments.models);
  add_oversight(command, arguments);
  add_checks(command, arguments);
  add_limits(command, arguments.options);
  add_broker(command, arguments.broker);
}

void add_worker_flags(CLI::App& command, run_arguments& arguments) {
  add_broker(command, arguments.broker);
  add_model(command, arguments.models);
  add_checks(command, arguments);
}

std::map<std::string, http::wire_format> const& wire_formats() {
  using enum http::wire_format;
  static std::map<std::string, http::wire_format> const formats{
      {"openai-chat", openai_chat}, {"openai-responses", openai_responses}, {"anthropic", anthropic}};
  return formats;
}

std::map<std::string, option_kind> const& stored_options() {
  static auto const kinds = [] {
    run_arguments unused;
    CLI::App command;
    add_run_flags(command, unused);
    std::map<std::string, option_kind> all;
    for (auto const* const option : grouped_options(command)) {
      auto const kind = option->get_expected_max() > 1 ? option_kind::repeated : option_kind::single;
      all[option->get_name()] = option->get_expected_min() == 0 ? option_kind::flag : kind;
    }
    return all;
  }();
  return kinds;
}

bool has_option(CLI::App& command, std::string const& name) {
  return std::ranges::any_of(grouped_options(command),
                             [&](auto const* option) { return option->get_name() == name; });
}

json kept_flags(CLI::App& command) {
  auto kept = json::object();
  for (auto const* const option : grouped_options(command))
    if (option->count() > 0) kept[option->get_name()] = option->results();
  // An approval is given to one call, and a URL may have a key in it.
  for (auto const* const name : {"--approve", "--repo"}) kept.erase(name);
  for (auto const* const name : {"--base-url", "--nats"})
    if (kept.contains(name) && kept[name].dump().find_first_of("?@") != std::string::npos)
      kept[name] = nullptr;
  return kept;
}

void keep_endpoint_with_key(CLI::App& command, json& kept) {
  auto const all = kept_flags(command);
  if (!kept.contains("--api-key-env") || all.value("--base-url", json()).is_null()) return;
  for (auto const* const name : {"--api", "--base-url"})
    if (all.contains(name)) kept[name] = all[name];
}

void set_flags(CLI::App& command, json const& values, std::set<std::string> const& additive) {
  std::map<std::string, CLI::Option*> options;
  for (auto* const option : grouped_options(command)) options[option->get_name()] = option;
  // An endpoint that was given replaces the stored one as a whole.
  std::set<std::string> replaced;
  if (options["--api"]->count() + options["--base-url"]->count() > 0) {
    replaced = {"--api", "--base-url"};
    if (names_other_server(values, *options["--base-url"])) replaced.insert("--api-key-env");
  }
  for (auto const& item : values.items()) {
    auto const& name = item.key();
    if (!options.contains(name)) throw setting_error(name, "there is no setting " + name.substr(2));
    auto& option = *options[name];
    if ((option.count() > 0 && !additive.contains(name)) || replaced.contains(name)) continue;
    if (item.value().is_null())
      throw setting_error(name, "give " + name + " again; it was not kept, since it may have a key in it");
    auto const given = option.results();
    option.clear();
    try {
      option.add_result(item.value().get<std::vector<std::string>>())->add_result(given)->run_callback();
    } catch (CLI::Error const& failure) {
      throw setting_error(name, failure.what());
    }
  }
}

} // namespace cli
