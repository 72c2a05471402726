#pragma once

#include <remit/core/detail/strings.hpp>
#include <remit/testing/scripted_model.hpp>

namespace remit::testing {

REMIT_DECL model_reply scripted_model::complete(model_request const& request) {
  auto const& id = request.agent.id;
  {
    std::scoped_lock const lock(mutex_);
    auto& latest = records_[id];
    ++latest.requests;
    latest.messages.assign(request.messages.begin(), request.messages.end());
    latest.tools.assign(request.tools.begin(), request.tools.end());
  }
  auto const played =
      static_cast<std::size_t>(std::ranges::count(request.messages, speaker::assistant, &message::from));
  auto const turns = script_.find(id);
  if (turns == script_.end() || played >= turns->second.size())
    throw error(detail::cat("the script has no turn ", played + 1, " for '", id, "'"), error_kind::model);
  return turns->second[played](request);
}

REMIT_DECL scripted_model::record scripted_model::record_of(std::string const& id) const {
  std::scoped_lock const lock(mutex_);
  auto const found = records_.find(id);
  return found == records_.end() ? record{} : found->second;
}

REMIT_DECL std::vector<std::string> scripted_model::tool_results(std::string const& id) const {
  std::vector<std::string> results;
  for (auto& entry : messages(id))
    if (entry.from == speaker::tool) results.push_back(std::move(entry.text));
  return results;
}

REMIT_DECL std::string scripted_model::seen(std::string const& id) const {
  std::string text;
  for (auto const& entry : messages(id))
    if (entry.from != speaker::assistant) text += entry.text + '\n';
  return text;
}

} // namespace remit::testing
