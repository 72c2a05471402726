#include "stored_options.hpp"

#include "models.hpp"

namespace cli {
namespace {

using namespace remit;

/// Returns the name and the declaration of the option that gives this part of the endpoint.
auto const& option_for(option_table const& table, endpoint_part part) {
  return *std::ranges::find(table.by_name, part, [](auto const& each) { return each.second.rules.endpoint; });
}

using value_list = std::vector<std::string>;

/// Returns the last value for a role, if there is one. A value that was withheld is empty.
std::optional<std::string> value_of(std::string const& role, value_list const& values) {
  std::optional<std::string> last;
  for (auto const& each : values)
    if (auto [named, value] = split_role(each); named == role) last = std::move(value);
  return last;
}

bool is_withheld(std::string const& value) { return split_role(value).second.empty(); }

/// Decides, role by role, which of the stored values of an endpoint's options may be used. An endpoint that
/// was given replaces the stored one as a whole, and a key or a header is only for the server that it was
/// stored with.
class endpoint_filter {
public:
  endpoint_filter(option_table const& table, setting_map const& stored)
      : given_formats_(option_for(table, endpoint_part::format).second.flag->results()),
        given_urls_(option_for(table, endpoint_part::url).second.flag->results()) {
    if (auto const found = stored.find(option_for(table, endpoint_part::url).first); found != stored.end())
      stored_urls_ = found->second.values;
  }

  [[nodiscard]] bool drops(endpoint_part part, std::string const& role) const {
    return part == endpoint_part::key ? has_moved(role) : is_replaced(role);
  }

private:
  [[nodiscard]] bool is_replaced(std::string const& role) const {
    return value_of(role, given_urls_) || value_of(role, given_formats_);
  }

  /// Tells whether the role's server is now another. A role with no URL of its own has the run's.
  [[nodiscard]] bool has_moved(std::string const& role) const {
    auto const own = value_of(role, stored_urls_);
    if (!is_replaced(role) && (own || !is_replaced(""))) return false;
    auto const old = own ? own : value_of("", stored_urls_);
    auto const now = value_of(role, given_urls_).value_or(value_of("", given_urls_).value_or(""));
    return old && !http::same_origin(*old, now);
  }

  value_list given_formats_;
  value_list given_urls_;
  value_list stored_urls_;
};

} // namespace

json kept_options(option_table const& table) {
  auto kept = json::object();
  for (auto const& [name, option] : table.by_name) {
    if (option.flag == nullptr || option.flag->empty() || option.rules.resume == on_resume::drop) continue;
    auto values = option.flag->results();
    if (option.rules.resume == on_resume::keep_unless_secret)
      for (auto& each : values)
        if (auto const [role, value] = split_role(each);
            option.rules.endpoint == endpoint_part::key || value.find_first_of("?@") != std::string::npos)
          each = role + '=';
    kept[name] = values == value_list{"="} ? json() : json(values);
  }
  return kept;
}

void keep_endpoint_with_key(option_table const& table, json& kept) {
  auto const all = kept_options(table);
  auto const& url = option_for(table, endpoint_part::url).first;
  auto const is_kept_key = [&](auto const& each) {
    return each.second.rules.endpoint == endpoint_part::key && kept.contains(each.first);
  };
  if (std::ranges::none_of(table.by_name, is_kept_key) || all.value(url, json()).is_null() ||
      std::ranges::any_of(all[url].get<value_list>(), is_withheld))
    return;
  for (auto const& name : {option_for(table, endpoint_part::format).first, url})
    if (all.contains(name)) kept[name] = all[name];
}

void restore_options(option_table const& table, json const& kept) {
  setting_map stored;
  for (auto const& item : kept.items())
    stored[item.key()].values = item.value().is_null() ? value_list{"="} : item.value().get<value_list>();
  fill_options(table, stored, false);
}

void fill_options(option_table const& table, setting_map const& stored, bool may_add_up) {
  endpoint_filter const endpoints(table, stored);
  for (auto const& [name, each] : stored) {
    auto const found = table.by_name.find(name);
    if (found == table.by_name.end()) throw error(each.place + "there is no setting " + name.substr(2));
    auto const& [rules, kind, flag] = found->second;
    if (flag == nullptr) continue;
    auto const given = flag->results();
    bool const adds_up = may_add_up && rules.adds_up;
    if (rules.endpoint == endpoint_part::none && !given.empty() && !adds_up) continue;
    auto values = each.checked_values();
    if (auto const part = rules.endpoint; part != endpoint_part::none)
      std::erase_if(values, [&](std::string const& value) {
        auto const role = split_role(value).first;
        return endpoints.drops(part, role) || (!adds_up && value_of(role, given));
      });
    if (values.empty()) continue;
    if (!may_add_up && rules.resume == on_resume::keep_unless_secret &&
        std::ranges::any_of(values, is_withheld))
      throw error("give " + name + " again; it was not kept, since it may have a key in it");
    flag->clear();
    try {
      flag->add_result(values)->add_result(given)->run_callback();
    } catch (CLI::Error const& failure) {
      throw error(each.place + failure.what());
    }
  }
}

} // namespace cli
