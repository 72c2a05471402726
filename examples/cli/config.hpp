#pragma once

#include "option_table.hpp"
#include "run.hpp"

namespace cli {

std::filesystem::path user_config_path();

/// Takes from the user's file each option that was not given, and the values of those that add up. Throws
/// `remit::error`, naming the file.
void apply_user_config(option_table const& table, run_arguments& arguments);

/// Applies the settings in the repository's file whose options have a `from_repository` rule, and notes the
/// others.
void apply_repository_config(option_table const& table, run_arguments const& arguments);

/// A repository's file comes from whoever wrote the repository, so it can only lower limits and add checks.
/// The functions below make the rules that do so.
using repository_rule = std::function<void(setting const&)>;

repository_rule lowers(std::size_t& limit);
repository_rule lowers(std::chrono::milliseconds& limit);
repository_rule lowers(std::optional<std::chrono::milliseconds>& limit);

/// The rule lowers the cost limit only if there are prices to count by.
repository_rule lowers_cost(run_arguments& arguments);

/// The rule skips a check whose name the user has taken, and adds none to a run on a revision.
repository_rule adds_checks(run_arguments& arguments);

} // namespace cli
