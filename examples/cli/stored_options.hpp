#pragma once

#include "option_table.hpp"

#include <remit/core/json.hpp>

/// Moves options between the command line and where they are stored: a run's record, or a config file.
namespace cli {

/// Returns the options that were given and that a resumed run keeps, by name. A header, or a URL that may
/// have a key in it, is withheld: only its `ROLE=` is kept, and the whole option is null if it names no role.
remit::json kept_options(option_table const& table);

/// If `kept` names a key, adds the endpoint that the command now has, which may come from a config file. A
/// resumed run can then tell which server the key was for.
void keep_endpoint_with_key(option_table const& table, remit::json& kept);

/// Gives a resumed run the options that it `kept`, unless they were given anew.
void restore_options(option_table const& table, remit::json const& kept);

/// Gives each option that has no value yet its `stored` one. If `may_add_up`, the options that add up get
/// theirs in any case. An endpoint's options are filled role by role. Throws `remit::error`, with the
/// setting's place, for a bad name or value.
void fill_options(option_table const& table, setting_map const& stored, bool may_add_up);

} // namespace cli
