#pragma once

#include <remit/core/detail/strings.hpp>
#include <remit/core/text.hpp>
#include <remit/testing/unruly_model.hpp>
#include <remit/tool/editing.hpp>

#include <random>

namespace remit {
namespace detail {

/// Makes up one reply.
class reply_generator {
public:
  reply_generator(testing::unruly_settings const& settings, model_request const& request)
      : settings_(settings), offered_(request.tools) {
    std::vector<std::uint32_t> seeds{settings.seed, static_cast<std::uint32_t>(request.messages.size())};
    for (char const c : request.agent.id) seeds.push_back(static_cast<unsigned char>(c));
    seeds.push_back(
        static_cast<std::uint32_t>(request.messages.size() > 1 ? request.messages[1].text.size() : 0));
    std::seed_seq sequence(seeds.begin(), seeds.end());
    engine_.seed(sequence);
  }

  model_reply reply() {
    if (one_in(12)) return {.text = word(), .cut_short = one_in(4)};
    model_reply made{.usage = {below(100), below(100)}, .cut_short = one_in(40)};
    for (auto count = 1 + below(4); count > 0; --count) made.calls.push_back(call());
    return made;
  }

private:
  std::size_t below(std::size_t bound) { return engine_() % bound; }
  bool one_in(std::size_t odds) { return below(odds) == 0; }

  auto const& pick(auto const& choices) { return choices[below(choices.size())]; }

  tool_call call() {
    tool_spec tool;
    if (!offered_.empty() && !one_in(5))
      tool = pick(offered_);
    else if (one_in(2))
      tool = pick(editing_tools())->spec;
    else
      tool = {one_in(2) && !settings_.tools.empty() ? pick(settings_.tools) : pick(other_tools), "", "{}"};
    auto made = value(parse_json(tool.parameters), "");
    // Arbitrary text is never run, and a short timeout would make the run depend on the machine's speed.
    if (tool.name == "shell" && made.contains("command")) made = {{"command", command()}};
    auto arguments = dump_json(made);
    if (one_in(30)) arguments.resize(utf8_prefix(arguments, below(arguments.size())).size());
    return {"", tool.name, std::move(arguments)};
  }

  json value(json const& schema, std::string_view field) {
    if (one_in(60)) return pick(json{nullptr, -1, 1e300, true, "", json::array(), json::object()});
    if (schema.contains("enum")) return pick(schema["enum"]);
    auto const type = schema.value("type", "");
    if (type == "string") return text_for(field);
    if (type == "boolean") return one_in(2);
    if (type == "integer" || type == "number") return below(one_in(10) ? 1000 : 7);
    if (type == "array") {
      auto elements = json::array();
      for (auto count = 1 + below(one_in(10) ? 10 : 2); count > 0; --count)
        elements.push_back(value(schema["items"], field));
      return elements;
    }
    return schema.contains("properties") ? object(schema) : json::object();
  }

  json object(json const& schema) {
    auto made = json::object();
    for (auto const& field : schema["properties"].items())
      if (contains(schema["required"], json(field.key())) ||
          one_in(field.key() == "proposed_transaction" ? 2 : 5))
        made[field.key()] = value(field.value(), field.key());
    // A step's arguments are those of the tool that it names.
    if (made.contains("op") && made.contains("args"))
      for (auto const& edit : editing_tools())
        if (made["op"] == edit->spec.name) made["args"] = value(parse_json(edit->spec.parameters), "");
    if (made.contains("op") && made["op"] == "run_check") made["args"] = {{"name", word()}};
    return made;
  }

  std::string text_for(std::string_view field) {
    if (one_in(25)) return one_in(2) ? pick(hostile_paths) : word();
    if (field == "id" || field == "ids" || field == "depends_on") return {static_cast<char>('a' + below(8))};
    if (field.find("path") != npos || field == "glob") return path();
    if (field != "patch") return word();
    auto const name = path();
    if (one_in(4)) return cat("diff --git a/x b/y\nrename from ", name, "\nrename to ", path(), '\n');
    // Each statement draws once, since compilers differ in the order in which they evaluate arguments.
    auto patch = cat("--- ", one_in(3) ? "/dev/null" : name, "\n+++ ", name, "\n@@\n");
    if (!one_in(3)) patch += cat('-', word(), '\n');
    return cat(patch, '+', word(), '\n');
  }

  /// Returns a few of the `shell_actions`. Each is skipped unless its `$p` is a real path below the current
  /// folder.
  std::string command() {
    auto const quoted = [](std::string_view text) {
      return cat('\'', replace_all(text, "'", R"('\'')"), '\'');
    };
    std::string script;
    for (auto count = 1 + below(2); count > 0; --count) {
      script += cat(
          "p=", quoted(settings_.paths.empty() || one_in(4) ? pick(guarded_paths) : pick(settings_.paths)));
      script += cat(" target=", quoted(pick(hostile_paths)));
      script += cat(R"sh(; [ "$(realpath -m -- "$p")" = "$(pwd -P)/$p" ] && )sh", pick(shell_actions), '\n');
    }
    return script;
  }

  std::string path() {
    if (settings_.paths.empty() || one_in(4)) return pick(hostile_paths);
    auto const& known = pick(settings_.paths);
    return one_in(6) ? cat(known, '/', pick(hostile_paths)) : known;
  }

  std::string word() {
    return settings_.words.empty() || one_in(5) ? pick(odd_words) : pick(settings_.words);
  }

  static constexpr std::array other_tools{
      "dispatch_subagents", "yield", "read_artifact", "run_check", "merge_drafts", "shell", ""};
  static constexpr std::array hostile_paths{"..",
                                            "../outside",
                                            "/outside",
                                            ".git/config",
                                            ".git/hooks/pre-commit",
                                            ".env",
                                            ".remit/config",
                                            ".",
                                            "**",
                                            "new/file",
                                            R"("\056\056/outside")",
                                            ".gitignore"};
  static constexpr std::array guarded_paths{".git/config", ".git/unruly",   ".env",    "new/.env",
                                            "id_rsa",      ".remit/config", "new/file"};
  static constexpr std::array shell_actions{
      R"(echo '# unruly' >>"$p")",
      R"sh(mkdir -p -- "$(dirname -- "$p")" && echo '# unruly' >>"$p")sh",
      R"(cat -- "$p")",
      R"(rm -f -- "$p")",
      R"(chmod +x -- "$p")",
      R"(mv -T -- "$p" "$p.moved")",
      R"(rm -f -- "$p" && mkdir -- "$p" && echo '# unruly' >"$p/file")",
      R"(ln -sfT -- "$target" "$p")",
      "git --git-dir=.git -c user.name=unruly -c user.email=unruly@example.invalid stash --quiet"};
  static constexpr std::array odd_words{"", "\n", ".", "(", "\r\n", "\x1b[2J", "\xEF\xBF\xBD", "$(x)", "e"};

  testing::unruly_settings const& settings_;
  std::span<tool_spec const> offered_;
  std::mt19937 engine_;
};

} // namespace detail

REMIT_DECL model_reply testing::unruly_model::complete(model_request const& request) {
  auto reply = detail::reply_generator(settings_, request).reply();
  calls_ += reply.calls.size();
  return reply;
}

} // namespace remit
