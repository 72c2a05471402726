#include "world.hpp"

#include <fstream>
#include <sstream>

tool_call read_file(std::string const& path) { return call("read_file", {{"path", path}}); }

tool_call search_for(std::string const& pattern, json more) {
  more["pattern"] = pattern;
  return call("search", more);
}

tool_call replace_text(std::string const& path, std::string const& old_text, std::string const& new_text) {
  return call("replace_text", {{"path", path}, {"old_text", old_text}, {"new_text", new_text}});
}

tool_call write_file(std::string const& path, std::string const& content) {
  return call("write_file", {{"path", path}, {"content", content}});
}

tool_call delete_file(std::string const& path) { return call("delete_file", {{"path", path}}); }
tool_call apply_patch(std::string const& patch) { return call("apply_patch", {{"patch", patch}}); }

json steps_of(std::vector<tool_call> const& edits) {
  auto steps = json::array();
  for (auto const& edit : edits) steps.push_back({{"op", edit.name}, {"args", parse_json(edit.arguments)}});
  return {{"steps", steps}};
}

tool_call together(std::vector<tool_call> const& edits) { return call("tool_transaction", steps_of(edits)); }

json task(std::string const& id, std::string const& role, json more) {
  more.update({{"id", id}, {"role", role}, {"instruction", "Do your part."}});
  return more;
}

tool_call dispatch(std::vector<json> const& tasks, json more) {
  more["agents"] = tasks;
  return call("dispatch_subagents", more);
}

tool_call in_background(std::vector<json> const& tasks) { return dispatch(tasks, {{"background", true}}); }
tool_call wait_for(strings const& ids) { return call("wait_agents", {{"ids", ids}}); }
tool_call message_to(std::string const& id, std::string const& text) {
  return call("message_agent", {{"id", id}, {"message", text}});
}
tool_call merge(strings const& ids) { return call("merge_drafts", {{"ids", ids}}); }

turn hang() {
  return [](model_request const& request) {
    request.cancel.sleep_for(std::chrono::hours(1));
    return "late";
  };
}

turn after(std::function<void()> action, turn then) {
  return [action = std::move(action), then = std::move(then)](model_request const& request) {
    action();
    return then(request);
  };
}

world::world(file_map const& files)
    : repo(files),
      options{.repository = repo.path(), .instruction = "The task.", .approver = approve_everything} {}

run_result const& world::run(script turns) { return run(usual_team(), std::move(turns)); }

strings world::play(std::vector<turn> turns) {
  turns.emplace_back("over");
  run({{"root", std::move(turns)}});
  INFO(result.error);
  REQUIRE(result.status == agent_status::completed);
  return model->tool_results();
}

std::string world::ask(tool_call const& one) { return play({one}).at(0); }

strings world::play_child(std::vector<turn> turns, json const& fields) {
  turns.emplace_back(yield("done"));
  run({{"root", {dispatch({fields}), "over"}}, {"a", std::move(turns)}});
  INFO(result.error << model->seen());
  REQUIRE(statuses().at("a") == "completed");
  return model->tool_results("a");
}

json world::report(std::size_t index) const { return parse_json(model->tool_results().at(index)); }

std::map<std::string, std::string> world::statuses(std::size_t index) const {
  std::map<std::string, std::string> found;
  auto const all = report(index);
  for (auto const& each : all["agents"]) found[each["id"]] = each["status"];
  return found;
}

strings world::tool_names(std::string const& id) const {
  strings names;
  for (auto const& spec : model->tools(id)) names.push_back(spec.name);
  return names;
}

run_history history_of(std::span<event const> log) {
  run_history history;
  for (auto const& each : log) history.add(each);
  return history;
}

bool is_running(std::string const& command_line) {
  return std::ranges::any_of(fs::directory_iterator("/proc"), [&](auto const& process) {
    std::string words;
    std::getline(std::ifstream(process.path() / "cmdline"), words);
    std::ranges::replace(words, '\0', ' ');
    return words == command_line + ' ';
  });
}

strings lines_in(std::string const& text, char separator) {
  strings lines;
  std::istringstream stream(text);
  for (std::string line; std::getline(stream, line, separator);) lines.push_back(line);
  return lines;
}

std::string repeated(std::string const& text, std::size_t times) {
  std::string made;
  for (; times > 0; --times) made += text;
  return made;
}

void poll_until(std::function<bool()> const& ready, std::chrono::seconds patience) {
  constexpr std::chrono::milliseconds pause(10);
  for (auto tries = patience / pause; tries > 0 && !ready(); --tries) cancellation().sleep_for(pause);
}
