#pragma once

#include <remit/process/detail/mounts.hpp>
#include <remit/process/detail/toolchain_finder.hpp>

#include <functional>

/// These functions read a failed program's output for signs of what its sandbox withheld.
namespace remit::detail {

using sentence_set = std::set<std::string>;

inline constexpr std::size_t max_sentences_of_a_kind = 3;

/// Returns the runs of letters, digits and `marks` in the text, each once, in the order of their first use.
inline std::vector<std::string_view> distinct_words(std::string_view text, std::string_view marks) {
  auto const belongs = [&](char c) {
    return is_alphanumeric(c) || contains(marks, c) || static_cast<unsigned char>(c) > 127;
  };
  std::vector<std::string_view> words;
  for (std::set<std::string_view> seen; !text.empty(); take_while(text, std::not_fn(belongs)))
    if (auto const word = take_while(text, belongs); seen.insert(word).second) words.push_back(word);
  return words;
}

inline std::string describe_credential(std::filesystem::path const& file) {
  return cat("The sandbox hid ", file.native(), ", which holds a credential. No option shows it.");
}

/// Returns the user's path that `word` names, or an empty path if the sandbox has its own file there.
inline std::filesystem::path path_outside(std::string_view word, sandbox_layout const& layout,
                                          sandbox_kind kind) {
  auto const& home = layout.toolchains->home;
  auto const own_home = layout.scratch / "home";
  while (word.ends_with('.') || word.ends_with('/')) word.remove_suffix(1);
  std::filesystem::path path = word;
  if (consume_prefix(word, "~/") || consume_prefix(word, "$HOME/") ||
      consume_prefix(word, own_home.native() + '/'))
    path = home / word;
  else if (path.is_relative() || kind == sandbox_kind::unconfined)
    return {};
  else if (!has_mounts(kind))
    return path;
  auto const own =
      is_within(path, home) ? moved(path, home, own_home) : layout.scratch / path.relative_path();
  std::error_code ignored;
  return (is_within(path, home) || is_within(path, "/tmp")) && exists(symlink_status(own, ignored))
             ? std::filesystem::path()
             : path;
}

/// Returns a sentence about a real path if it was withheld, and otherwise nothing.
inline std::string describe_path(std::filesystem::path const& real, sandbox_layout const& layout) {
  auto const& plan = *layout.toolchains;
  if (is_within_any(real, plan.credentials)) return describe_credential(real);
  if (plan.folder_of(real) != nullptr || is_system_path(real) || plan.is_container(real) ||
      is_within(real, layout.checkout) || is_within(layout.checkout, real) ||
      is_within_any(real, plan.closed) || (!layout.objects.empty() && is_within(real, layout.objects)))
    return {};
  if (is_credential(real, true)) return describe_credential(real);
  auto wanted = real;
  if (is_executable(real) && !plan.is_container(prefix_of_programs(real.parent_path())))
    wanted = prefix_of_programs(real.parent_path());
  return cat(real.native(), " exists, but the sandbox does not show it. The operator can add --toolchain ",
             wanted.native());
}

inline sentence_set withheld_paths(std::string_view evidence, sandbox_layout const& layout,
                                   sandbox_kind kind) {
  sentence_set sentences;
  auto const text = replace_all(evidence, "${HOME}", "$HOME");
  for (auto const word : distinct_words(text, "/._-+@~$")) {
    if (!contains(word, '/')) continue;
    auto const path = path_outside(word, layout, kind);
    std::error_code missing;
    auto const real = canonical(path, missing);
    // A link in the checkout may be an agent's, so where it leads is not told.
    if (missing || is_within(path.lexically_normal(), layout.checkout) || is_within(path, "/proc")) continue;
    if (auto sentence = describe_path(real, layout); !sentence.empty()) sentences.insert(std::move(sentence));
    if (sentences.size() == max_sentences_of_a_kind) break;
  }
  return sentences;
}

/// Names the masked files of a tool that seems to have failed for want of them. `evidence` is in lower case.
inline sentence_set withheld_credentials(std::string_view evidence, toolchain_plan const& plan) {
  bool const wants_login =
      has_any_of(evidence, {"unauthorized", "authenticat", "no token", "credential", "in offline mode"});
  sentence_set sentences;
  for (auto const& file : plan.credentials) {
    auto const folder = file.parent_path().filename().native();
    auto const tool = folder == ".m2" ? "maven" : folder.substr(folder.starts_with('.') ? 1 : 0);
    if (sentences.size() < max_sentences_of_a_kind && has_any_of(evidence, {tool}) &&
        (wants_login || has_any_of(evidence, {file.filename().native()})))
      sentences.insert(describe_credential(file));
  }
  return sentences;
}

inline sentence_set withheld_variables(std::string_view evidence, variable_map const& passed, bool is_check) {
  sentence_set sentences;
  for (auto word : distinct_words(evidence, "_$'{")) {
    // A bare word such as DEBUG is more likely a log level than a variable.
    bool const is_marked =
        !take_while(word, [](char c) { return c == '$' || c == '\'' || c == '{'; }).empty();
    std::string const name(word.substr(0, word.find_first_of("$'{")));
    if (name.size() < 2 || std::ranges::any_of(name, is_lower) || (!is_marked && !contains(name, '_')) ||
        passed.contains(name) || is_one_of(name, "PWD OLDPWD SHLVL") ||
        environment_variable(name.c_str()).empty())
      continue;
    sentences.insert(cat(name, " is set outside the sandbox. ",
                         is_check ? "The operator can add --check-env " + name : "Commands never get it."));
    if (sentences.size() == max_sentences_of_a_kind) break;
  }
  return sentences;
}

/// `evidence` is in lower case.
inline bool shows_network_failure(std::string_view evidence) {
  return has_any_of(evidence, {"could not resolve host",
                               "couldn't resolve host",
                               "could not resolve proxy",
                               "name resolution",
                               "name or service not known",
                               "no such host",
                               "unknown host",
                               "unknownhost",
                               "dns error",
                               "enotfound ",
                               "eai_again",
                               "network is unreachable",
                               "enetunreach",
                               "connection refused",
                               "econnrefused",
                               "failed to connect to",
                               "socket: permission denied",
                               "socketexception: permission denied",
                               "listen eacces",
                               "connect eacces",
                               "usable wildcard ip"});
}

} // namespace remit::detail
