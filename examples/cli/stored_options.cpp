#include "stored_options.hpp"

#include <remit/http/models.hpp>

#include <set>

namespace cli {
namespace {

using namespace remit;

/// Returns the name and the declaration of the option that gives this part of the endpoint.
auto const& option_for(option_table const& table, endpoint_part part) {
  return *std::ranges::find(table.by_name, part, [](auto const& each) { return each.second.rules.endpoint; });
}

/// Returns the parts of the `stored` endpoint that must not be used. An endpoint that was given replaces the
/// stored one as a whole, and a key is only for the server that it was stored with.
std::set<endpoint_part> replaced_parts(option_table const& table, setting_map const& stored) {
  auto const& [url_name, url] = option_for(table, endpoint_part::url);
  if (url.flag->empty() && option_for(table, endpoint_part::format).second.flag->empty()) return {};
  std::set replaced{endpoint_part::format, endpoint_part::url};
  // A URL that was not kept has no values, and counts as another server's.
  if (auto const old = stored.find(url_name);
      old != stored.end() && (old->second.values.empty() || url.flag->empty() ||
                              !http::same_origin(old->second.values.back(), url.flag->results().back())))
    replaced.insert(endpoint_part::key);
  return replaced;
}

} // namespace

json kept_options(option_table const& table) {
  auto kept = json::object();
  for (auto const& [name, option] : table.by_name) {
    if (option.flag == nullptr || option.flag->empty() || option.rules.resume == on_resume::drop) continue;
    json const values = option.flag->results();
    bool const may_be_secret = option.rules.resume == on_resume::keep_unless_secret &&
                               values.dump().find_first_of("?@") != std::string::npos;
    kept[name] = may_be_secret ? json() : values;
  }
  return kept;
}

void keep_endpoint_with_key(option_table const& table, json& kept) {
  auto const all = kept_options(table);
  auto const& url = option_for(table, endpoint_part::url).first;
  if (!kept.contains(option_for(table, endpoint_part::key).first) || all.value(url, json()).is_null()) return;
  for (auto const& name : {option_for(table, endpoint_part::format).first, url})
    if (all.contains(name)) kept[name] = all[name];
}

void restore_options(option_table const& table, json const& kept) {
  setting_map stored;
  for (auto const& item : kept.items()) {
    auto& each = stored[item.key()];
    if (item.value().is_null())
      each.problem = "give " + item.key() + " again; it was not kept, since it may have a key in it";
    else
      item.value().get_to(each.values);
  }
  fill_options(table, stored, false);
}

void fill_options(option_table const& table, setting_map const& stored, bool may_add_up) {
  auto const replaced = replaced_parts(table, stored);
  for (auto const& [name, each] : stored) {
    auto const found = table.by_name.find(name);
    if (found == table.by_name.end()) throw error(each.place + "there is no setting " + name.substr(2));
    auto const& [rules, kind, flag] = found->second;
    if (flag == nullptr || replaced.contains(rules.endpoint)) continue;
    if (!flag->empty() && !(may_add_up && rules.adds_up)) continue;
    auto const given = flag->results();
    flag->clear();
    try {
      flag->add_result(each.checked_values())->add_result(given)->run_callback();
    } catch (CLI::Error const& failure) {
      throw error(each.place + failure.what());
    }
  }
}

} // namespace cli
