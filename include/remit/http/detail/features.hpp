#pragma once

#include <remit/http/detail/status.hpp>
#include <remit/http/models.hpp>

#include <set>

namespace remit::detail {

/// Tracks the features of one request that a server may refuse, such as an optional field or an image.
class request_features {
public:
  /// `refused` has the keys that earlier requests have learnt. The table of known servers adds to them.
  request_features(http::endpoint_settings const& settings, std::set<std::string> const& refused)
      : refused_(refused) {
    for (auto const& server : quirks::known_servers) {
      if (settings.model.find(server.model) == npos ||
          (!server.host.empty() && !http::same_origin(settings.base_url, cat("https://", server.host))))
        continue;
      std::ranges::copy(split(server.wants, '|'), std::back_inserter(wanted_));
      std::ranges::copy(split(server.refuses, '|'), std::back_inserter(known_refused_));
    }
  }

  /// Returns the key of a feature, or of one `instance` of it, such as one image.
  static std::string key_of(std::string_view feature, std::string_view instance = {}) {
    return instance.empty() ? std::string(feature)
                            : cat(feature, ' ', std::hash<std::string_view>()(instance));
  }

  [[nodiscard]] bool is_wanted(std::string_view field) const { return contains(wanted_, field); }

  /// Returns false if the server refuses the feature. Otherwise it notes that the request uses it.
  bool use(std::string_view feature, std::string_view instance = {}) {
    auto key = key_of(feature, instance);
    if (refused_.contains(key) || contains(known_refused_, feature)) return false;
    used_[std::string(feature)].insert(std::move(key));
    return true;
  }

  /// Returns the keys of what the request should next be sent without, or none if nothing in it is to blame.
  /// `tools` has the tools as they were sent.
  [[nodiscard]] std::set<std::string> blame(failed_response const& failure,
                                            std::span<tool_spec const> tools) const {
    // OpenRouter refuses an image with 404, and llama.cpp with 500.
    bool const is_bad_request = failure.status() == 400 || failure.status() == 422;
    if (failure.is_too_long() || failure.says_any(quirks::bad_generation_phrases) ||
        (!is_bad_request && !contains(std::array{404, 415, 500}, failure.status())))
      return {};
    for (auto const& [feature, phrases] : quirks::refusals)
      if (auto const found = used_.find(feature); found != used_.end() && failure.says_any(phrases))
        return found->second;
    if (!is_bad_request) return {};
    if (auto blamed = blame_schemas(failure, tools); !blamed.empty()) return blamed;
    for (auto const& [feature, keys] : used_)
      if (failure.says(feature)) return keys;
    // Refusals of these do not all name them.
    for (auto const feature : {std::string_view("tool_choice"), quirks::image})
      if (auto const found = used_.find(feature); found != used_.end()) return found->second;
    return {};
  }

  /// Tells whether a tool is an MCP server's, whose schema may be anything.
  static bool is_foreign(tool_spec const& tool) { return tool.name.find("__") != npos; }

private:
  /// Blames the tools that the error names or numbers, or else the foreign ones.
  [[nodiscard]] std::set<std::string> blame_schemas(failed_response const& failure,
                                                    std::span<tool_spec const> tools) const {
    auto const in_use = used_.find(quirks::schema);
    if (in_use == used_.end() || !failure.says_any(quirks::schema_phrases)) return {};
    auto const* const list = failure.says("function_declarations") ? "declarations[" : "tools[";
    std::set<std::string> named;
    std::set<std::string> foreign;
    for (std::size_t at = 0; at < tools.size(); ++at) {
      auto const key = key_of(quirks::schema, tools[at].name);
      if (!in_use->second.contains(key)) continue;
      if (failure.says_any(cat('\'', tools[at].name, "'|tools.", at, ".|", list, at, ']'))) named.insert(key);
      if (is_foreign(tools[at])) foreign.insert(key);
    }
    return named.empty() ? foreign : named;
  }

  std::set<std::string> const& refused_;
  std::vector<std::string_view> wanted_;
  std::vector<std::string_view> known_refused_;
  std::map<std::string, std::set<std::string>, std::less<>> used_; ///< The keys in use, by feature.
};

} // namespace remit::detail
