#include "result.hpp"

#include <remit/trace/units.hpp>

#include <iomanip>
#include <iostream>
#include <sstream>

namespace cli {

using namespace remit;

namespace {

std::string usage_line(run_result const& result, model_arguments const& models) {
  std::ostringstream line;
  line << "usage: " << (std::ranges::any_of(result.agents, &agent_result::usage_is_estimated) ? "about " : "")
       << usage_text(result.usage);
  if (!models.prices.empty())
    line << "; cost " << std::fixed << std::setprecision(4) << result.cost
         << price_assumption(models, result.usage);
  return line.str() + '\n';
}

} // namespace

void print_result(run_result result, run_arguments const& arguments) {
  bool const started = !result.agents.empty();
  bool const has_prices = !arguments.models.prices.empty();
  if (result.status == agent_status::incomplete && result.error.find("nobody to ask") != std::string::npos)
    result.error += "\nGive --approve all to allow edits, or --patch-only to get a patch; or, in a terminal: "
                    "remit resume " +
                    arguments.run_dir.string();
  if (result.status != agent_status::completed && !result.changed_files.empty())
    result.error +=
        "\nThe changed files were published; to reverse that: remit undo " + arguments.run_dir.string();
  if (arguments.json) {
    std::cout << dump_json({{"status", to_string(result.status)},
                            {"error", result.error.empty() ? json() : json(result.error)},
                            {"summary", result.summary},
                            {"changed_files", result.changed_files},
                            {"unmerged_drafts", result.unmerged_drafts},
                            {"usage", result.usage},
                            {"cost", has_prices ? json(result.cost) : json()},
                            {"run_dir", started ? json(arguments.run_dir.string()) : json()}})
              << '\n';
  } else if (!result.summary.empty()) {
    std::cout << printable(result.summary) << '\n';
  }
  std::cout.flush();

  std::string text = "remit: ";
  if (started) text += std::string(to_string(result.status)) + (result.error.empty() ? "" : ": ");
  text += result.error + '\n';
  for (auto const& path : result.changed_files) text += "  changed " + path + '\n';
  for (auto const& id : result.unmerged_drafts)
    text += "  not merged: the draft in subagents/" + id + "/changes.patch\n";
  for (auto const& each : result.agents)
    if (!each.branch.empty()) text += "  branch " + each.branch + '\n';
  if (!result.patch.empty())
    text +=
        "  nothing was published; to publish changes.patch: remit apply " + arguments.run_dir.string() + '\n';
  if (started)
    text += (result.status == agent_status::completed ? "  the record is in " : "  to go on: remit resume ") +
            arguments.run_dir.string() + "\n  " + usage_line(result, arguments.models);
  std::cerr << printable(text);
}

} // namespace cli
