// Each option that a config file can give is declared here, once, with its `option_rules`. A new option needs
// a line here and a field in `run_arguments`.

#include "options.hpp"

#include "config.hpp"
#include "option_group.hpp"
#include "team.hpp"

namespace cli {
namespace {

void declare_files(option_table& table, run_arguments& arguments) {
  auto& options = arguments.options;
  option_group group(table, "Files");
  group.value("--repo", options.repository, "DIR", "A folder in the repository; by default, the current one",
              {.resume = on_resume::drop});
  group.value("--rev", options.revision, "REV", "Work on this revision, read-only, and not on the checkout");
  group.value("--base", options.base, "REV", "What diff compares with")->capture_default_str();
  // No globs would allow everything, which is the opposite of what an empty list says.
  group.list("--allow", options.allow, "GLOB", "Only these paths may be read and written",
             {.if_empty = "is empty; list the paths, or remove it to allow all"});
  group.list("--expose", options.expose, "GLOB", "Ignored or secret files that agents may see");
  group.flag("--patch-only", arguments.patch_only, "Never touch the checkout; leave changes.patch");
  group.value("--branch", options.branch_prefix, "PREFIX",
              "Also leave each draft as a branch under this name");
  group.negative_flag("--no-agents-md", options.agents_md, "Do not give AGENTS.md to the agents");
  group.flag("--no-agent-files", arguments.skips_agent_files,
             "Do not read roles from .remit, .claude and .opencode");
  group.file("--mcp-config", arguments.mcp_config,
             "MCP servers whose tools the root may call, each time with approval", {.is_path = true});
}

void declare_model(option_table& table, model_arguments& models) {
  auto& endpoint = models.endpoint;
  option_group group(
      table, "Model",
      "OPENAI_API_KEY and ANTHROPIC_API_KEY go only to their makers, or to OPENAI_BASE_URL and ANTHROPIC_BASE_URL");
  group.list("--model", models.names, "[ROLE=|@ID=]NAME",
             "The model of every agent, of a role, or of one child", {.on_worker = true, .adds_up = true});
  auto const is_format = [](std::string const& value) {
    return wire_formats().contains(split_role(value).second);
  };
  auto const require = [&table](char const* name, char const* complaint, auto holds) {
    if (auto* const flag = table.by_name.at(name).flag)
      flag->check([=](std::string const& value) { return std::string(holds(value) ? "" : complaint); });
  };
  group.list(
      "--api", models.formats, "[ROLE=]FORMAT",
      "openai-chat, openai-responses or anthropic; by default, by the URL, or else by the model's name",
      {.on_worker = true, .endpoint = endpoint_part::format, .may_name_check = std::not_fn(is_format)});
  require("--api", "give openai-chat, openai-responses or anthropic", is_format);
  group.list("--base-url", models.urls, "[ROLE=]URL",
             "The endpoint; by default, the one in those variables, or else OpenAI's or Anthropic's",
             {.on_worker = true, .resume = on_resume::keep_unless_secret, .endpoint = endpoint_part::url});
  group.list("--api-key-env", models.key_variables, "[ROLE=]NAME",
             "The variable that holds this endpoint's key",
             {.on_worker = true, .endpoint = endpoint_part::key});
  group.list("--header", models.headers, "'[ROLE=]NAME: VALUE'", "One more header for this endpoint",
             {.on_worker = true,
              .resume = on_resume::keep_unless_secret,
              .adds_up = true,
              .endpoint = endpoint_part::key,
              .may_name_check = [](std::string const& value) { return value.find(':') >= value.find(' '); }});
  for (auto const* const name : {"--base-url", "--header"})
    require(name, "the value is empty",
            [](std::string const& value) { return !split_role(value).second.empty(); });
  group.list("--extra-body", models.extra_bodies, "[ROLE=]JSON",
             "More fields for each request to this endpoint", {.on_worker = true, .adds_up = true});
  require("--extra-body", "give a JSON object", [](std::string const& value) {
    return json::parse(split_role(value).second, nullptr, false).is_object();
  });
  group.list("--effort", models.efforts, "[ROLE=]LEVEL", "How hard the model thinks, such as low or high",
             {.on_worker = true, .adds_up = true});
  group.file("--ca-bundle", endpoint.ca_bundle, "Certificates to trust; by default, as curl chooses them",
             {.on_worker = true, .is_path = true});
  group.list("--price", models.prices, "[MODEL=]IN,OUT[,CACHED[,WRITTEN]]", "The price of a million tokens",
             {.on_worker = true, .adds_up = true});
  group.list("--context-tokens", models.contexts, "[MODEL=|ROLE=]N",
             "Near this, an agent goes on from a summary; by default 200000",
             {.on_worker = true, .adds_up = true});
  group.value("--max-output-tokens", endpoint.max_output_tokens, "N", "In one reply", {.on_worker = true})
      ->check(CLI::PositiveNumber.description(""));
  group.seconds("--idle-timeout", endpoint.timeouts.idle,
                "A request that is silent this long is tried again (default 300)", {.on_worker = true});
}

void declare_oversight(option_table& table, run_arguments& arguments) {
  option_group group(table, "Oversight");
  // An approval is given to one call of the command.
  group
      .value("--approve", arguments.approve, "TEXT", "Who allows edits; with no terminal, ask denies",
             {.resume = on_resume::drop})
      ->check(CLI::IsMember({"ask", "all", "none"}))
      ->capture_default_str();
  group.flag("--shell", arguments.grants_shell,
             "Let agents run commands in a sandbox; by default, you are asked at the first",
             {.on_worker = true, .resume = on_resume::drop});
  group.flag("--no-shell", arguments.forbids_shell, "Give agents no shell, and do not ask",
             {.on_worker = true, .resume = on_resume::drop});
  group.list("--hook", arguments.hooks, "COMMAND", "Run before each call and step; a non-zero exit denies",
             {.adds_up = true});
  group.seconds("--hook-timeout", arguments.hook_timeout, "A slower hook denies (default 10)");
}

void declare_checks(option_table& table, run_arguments& arguments) {
  using enum sandbox_kind;
  auto& sandbox = arguments.options.sandbox;
  option_group group(table, "Checks and the sandbox");
  group.list("--check", arguments.checks, "NAME=COMMAND",
             "A command that agents may run by name, in a sandbox",
             {.on_worker = true,
              .adds_up = true,
              .table = "checks",
              .may_name_check = [](auto const& /*value*/) { return true; },
              .from_repository = adds_checks(arguments)});
  group.seconds("--check-timeout", arguments.check_timeout, "A slower check fails (default 600)",
                {.on_worker = true, .from_repository = lowers(arguments.check_timeout)});
  group.list("--check-env", sandbox.environment, "NAME", "A variable to pass to checks",
             {.on_worker = true, .adds_up = true});
  group.list("--toolchain", arguments.toolchains, "DIR",
             "One more folder that checks and commands may read; a relative one is in your home",
             {.on_worker = true, .adds_up = true, .is_path = true});
  group.flag("--check-network", sandbox.network, "Let checks use the network", {.on_worker = true});
  auto const size = [&](char const* name, std::uint64_t& bound, char const* help) {
    group.value(name, bound, "SIZE", help, {.on_worker = true})
        ->transform(CLI::AsSizeValue(false).description(""));
  };
  size("--sandbox-memory", sandbox.limits.memory,
       "Of one check or command, such as 8G; by default, 3/4 of this machine's");
  size("--sandbox-disk", sandbox.limits.disk, "What one check or command may write (default 64G)");
  group
      .value("--sandbox-processes", sandbox.limits.processes, "N",
             "Processes and threads of one check or command", {.on_worker = true})
      ->check(CLI::NonNegativeNumber.description(""))
      ->capture_default_str();
  group.choice<sandbox_kind>("--sandbox", sandbox.kind,
                             {{"auto", automatic},
                              {"overlay", overlay},
                              {"copy", copy},
                              {"landlock", landlock},
                              {"unconfined", unconfined}},
                             "How checks and commands are confined", {.on_worker = true});
}

void declare_limits(option_table& table, run_arguments& arguments) {
  auto& options = arguments.options;
  auto& budget = options.budget;
  option_group group(table, "Limits");
  auto const count = [&](char const* name, std::size_t& limit, char const* help,
                         std::size_t most = 1'000'000'000'000) {
    group.value(name, limit, "N", help, {.from_repository = lowers(limit)})
        ->check(CLI::Range(std::size_t{1}, most).description(""))
        ->capture_default_str();
  };
  count("--max-steps", budget.root_steps, "Model turns of the root", ceilings::root_steps);
  count("--max-children", options.limits.children, "Children in one dispatch", ceilings::children);
  count("--max-child-steps", options.limits.child_steps, "Model turns of one child", ceilings::child_steps);
  count("--max-transaction-steps", options.limits.transaction_steps, "Edits in one transaction",
        ceilings::transaction_steps);
  count("--max-concurrent", budget.concurrent, "Children at work at one time");
  count("--max-agents", budget.agents, "Children in the whole run", ceilings::agents);
  count("--max-requests", budget.requests, "Model turns in the whole run");
  count("--max-tokens", budget.tokens, "Tokens in the whole run");
  group
      .value("--max-cost", budget.cost, "AMOUNT", "For the whole run, by --price",
             {.from_repository = lowers_cost(arguments)})
      ->check(CLI::PositiveNumber.description(""));
  group.choice<schedule>("--schedule", options.schedule,
                         {{"waves", schedule::waves}, {"eager", schedule::eager}},
                         "Start children wave by wave (default), or each once its dependencies end");
  group.seconds("--timeout", budget.time, "Time for the whole run", {.from_repository = lowers(budget.time)});
}

void declare_broker(option_table& table, remote::broker_settings& broker) {
  option_group group(table, "Workers");
  group.value("--nats", broker.url, "URL", "The NATS server through which children go to workers",
              {.on_worker = true, .resume = on_resume::keep_unless_secret});
  group
      .value("--nats-pool", broker.pool, "NAME", "Those who give the same name share their work",
             {.on_worker = true})
      ->capture_default_str();
  group.file("--nats-creds", broker.credentials, "A credentials file", {.on_worker = true, .is_path = true});
  group.file("--nats-ca", broker.authority, "Certificates to trust; TLS is then required",
             {.on_worker = true, .is_path = true});
  group.file("--nats-cert", broker.certificate, "A client certificate", {.on_worker = true, .is_path = true});
  group.file("--nats-key", broker.key, "Its private key", {.on_worker = true, .is_path = true});
  group.seconds("--nats-lease", broker.lease,
                "A child whose worker is silent this long goes to another (default 8)", {.on_worker = true});
}

} // namespace

option_table declare_options(CLI::App& command, run_arguments& arguments, bool is_worker) {
  option_table table{command, is_worker};
  declare_files(table, arguments);
  declare_model(table, arguments.models);
  declare_oversight(table, arguments);
  declare_checks(table, arguments);
  declare_limits(table, arguments);
  declare_broker(table, arguments.broker);
  return table;
}

} // namespace cli
