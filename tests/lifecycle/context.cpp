// What agents are told, by which model, and at what cost.

#include "support/world.hpp"

#include <numeric>

namespace {

std::size_t size_of(model_request const& request) {
  std::size_t size = 0;
  for (auto const& entry : request.messages) size += entry.text.size();
  return size;
}

/// Reads ten files of 4 KB, one to a turn, and then ends. It refuses a conversation above `most` bytes.
struct long_reader {
  model_reply complete(model_request const& request) {
    largest = std::max(largest, size_of(request));
    if (size_of(request) > most) throw context_error("too long");
    if (request.tools.empty()) return {gives_notes ? "NOTES" : ""};
    opening = request.messages[1].text;
    opening_images = request.messages[1].images.size();
    if (read == 10) return {"over"};
    return {"", {read_file("file" + std::to_string(read++))}};
  }
  [[nodiscard]] model_traits traits(agent_identity const& /*agent*/) const { return {context_tokens}; }

  std::size_t most = limit_values::none;
  std::uint64_t context_tokens = 0;
  bool gives_notes = true;
  std::size_t read = 0;
  std::size_t largest = 0;
  std::string opening{};
  std::size_t opening_images = 0;
};

struct priced {
  [[nodiscard]] model_reply complete(model_request const& request) const {
    return {"", {search_for(std::to_string(request.messages.size()))}, {1'000'000, 100'000, 500'000}};
  }
  [[nodiscard]] model_traits traits(agent_identity const& /*agent*/) const { return {0, prices}; }
  std::optional<token_prices> prices;
};

file_map ten_files() {
  file_map files;
  for (int number = 0; number < 10; ++number)
    files["file" + std::to_string(number)] = repeated(repeated("x", 99) + '\n', 40);
  return files;
}

} // namespace

TEST_CASE("a conversation near its limit, or refused for length, goes on from its task and a summary") {
  world w(ten_files());
  auto model = GENERATE(long_reader{.context_tokens = 5000}, long_reader{.most = 15'000},
                        long_reader{.most = 15'000, .gives_notes = false});
  std::size_t summaries = 0;
  w.options.listeners = {[&](event const& happened) { summaries += happened.type == "compacted" ? 1U : 0U; }};
  auto const result = agent<lead>(tools::reading).run(model, w.options);
  CHECK((result.status == agent_status::completed && model.read == 10));
  CHECK((summaries >= 2 && summaries <= 5 && model.largest < 20'000));
  CHECK(model.opening.starts_with("The task."));
  CHECK_THAT(model.opening, has(model.gives_notes ? "NOTES" : "[call] read_file"));
}

TEST_CASE("a refusal for length does not cost an agent its last step") {
  world w(ten_files());
  w.options.budget.root_steps = 11;
  long_reader model{.most = 41'000};
  CHECK(agent<lead>(tools::reading).run(model, w.options).summary == "over");
  CHECK_THAT(model.opening, has("[call] read_file"));
}

TEST_CASE("a task that is too long by itself fails, with the cause") {
  world const w;
  long_reader model{.most = 10};
  auto const result = usual_team().run(model, w.options);
  CHECK((result.status == agent_status::failed && result.error == "too long" && model.read == 0));
}

TEST_CASE("a role or a child can have a model of its own") {
  world const w;
  scripted_model strong(
      {{"root", {dispatch({task("a"), task("b"), task("c", "analyst")}), "over"}}, {"c", {yield("strong")}}});
  scripted_model cheap({{"a", {yield("cheap")}}});
  scripted_model special({{"b", {yield("special")}}});
  strings summaries;
  for (auto const& each :
       usual_team().run(model_router{strong, {{"scout", cheap}}, {{"b", special}}}, w.options).agents)
    summaries.push_back(each.summary);
  CHECK(summaries == strings{"over", "cheap", "special", "strong"});
}

TEST_CASE("cost is counted by the model's prices, cached tokens apart, and can be limited") {
  world w;
  w.options.budget.cost = 5;
  auto const result = usual_team().run(priced{token_prices{2, 10, 0.5}}, w.options);
  CHECK((result.status == agent_status::budget && result.cost == 3 * (1 + 1 + 0.25)));
  CHECK_THAT(usual_team().run(priced{}, w.options).error, has("no prices"));
}

TEST_CASE("a summary keeps the current task, the children and the drafts that are not merged") {
  world w(ten_files());
  scripted_model children(
      {{"fix", {write_file("new", ""), yield("")}}, {"look", {yield("", {{"verdict", "reject"}})}}});
  scripted_model first(
      {{"root",
        {write_file("own", ""), dispatch({task("fix", "editor"), task("look", "reviewer")}), "over"}}});
  std::vector<event> log;
  w.options.listeners = {[&](event const& happened) { log.push_back(happened); }};
  CHECK(usual_team().run(model_router{children, {{"lead", first}}}, w.options).unmerged_drafts ==
        strings{"fix"});

  w.options.listeners.clear();
  w.options.instruction = "The follow-up.";
  w.options.images = {{"image/png", "AAAA"}};
  long_reader model{.context_tokens = 10'000};
  usual_team().resume(model, history_of(log), w.options);
  CHECK(model.opening_images == 1);
  CHECK_THAT(model.opening,
             has("answered\nThe task.") && has("# The current task\n") && has("you have changed: own\n") &&
                 has("- fix (editor): completed; its draft is not merged, and changes new\n") &&
                 has("- look (reviewer): completed, reject"));
}

TEST_CASE("a draft that is merged, alone or under another, is not reported as unmerged") {
  world w;
  w.run({{"root",
          {dispatch({task("a", "editor"), task("b", "editor", {{"depends_on", {"a"}}}), task("c", "editor")}),
           merge({"b"}), "over"}},
         {"a", {write_file("1", ""), yield("")}},
         {"b", {write_file("2", ""), yield("")}},
         {"c", {write_file("3", ""), yield("")}}});
  CHECK(w.result.unmerged_drafts == strings{"c"});
}

TEST_CASE("every result fits the context, whatever its source") {
  struct wide_lead : policy<role::lead, authority<cap::read, cap::dispatch>, isolation::checkout,
                            approval::ask, limits<200>> {};
  world w(ten_files());
  w.options.budget.agents = 200;
  auto const flood = tool("flood", "", [] { return repeated("x", 60'000); });
  int const count = GENERATE(40, 200);
  script turns;
  std::vector<json> tasks;
  strings ids;
  for (int number = 1; number < count; ++number) {
    tasks.push_back(task(ids.emplace_back("c" + std::to_string(number))));
    turns[ids.back()] = {yield(repeated("word ", 6000))};
  }
  tasks.push_back(task("last", "scout", {{"depends_on", ids}}));
  turns["last"] = {"", "", "", ""};
  std::vector<tool_call> reads;
  for (int number = 0; number < 20; ++number)
    reads.push_back(read_file("file" + std::to_string(number % 10)));
  turns["root"] = {dispatch(tasks), call("flood"), "over"};

  struct small_model {
    [[nodiscard]] model_reply complete(model_request const& request) const {
      return inner->complete(request);
    }
    static model_traits traits(agent_identity const& /*agent*/) { return {30'000}; }
    scripted_model* inner;
  };
  auto const play = [&](script const& all) {
    w.model = std::make_unique<scripted_model>(all);
    agent<wide_lead>(tools::reading, flood, child<reader<role::scout>>())
        .run(small_model{w.model.get()}, w.options);
    return w.model->tool_results();
  };
  auto said = play(turns);
  CHECK((said.at(0).size() < 31'000 && said.at(1).size() < 31'000));
  CHECK(w.model->messages("last").at(1).text.size() < 35'000);
  CHECK(w.statuses().at("last") == "incomplete");
  CHECK(w.report().contains("left_out") == (count == 200));
  for (int number = 0; number < 80; ++number)
    reads.push_back(read_file("file" + std::to_string(number % 10)));
  said = play({{"root", {reads, "over"}}});
  CHECK_THAT(said.back(), refused() && has("call it again"));
  CHECK((said.size() == 100 && std::accumulate(said.begin(), said.end(), std::string()).size() < 65'000));
}

TEST_CASE("an agent stops after four replies in a row that were cut short") {
  struct rambler {
    static model_reply complete(model_request const& /*request*/) {
      return {.text = "and", .cut_short = true};
    }
  };
  world const w;
  auto const result = usual_team().run(rambler{}, w.options);
  CHECK((result.status == agent_status::failed && result.agents.at(0).steps == 4));
  CHECK_THAT(result.error, has("cut short"));
}

TEST_CASE(
    "a server that drops old messages in silence gets a summary instead, and one that counts no cache does not") {
  struct miscounter : long_reader {
    model_reply complete(model_request const& request) {
      auto reply = long_reader::complete(request);
      auto const tokens = size_of(request) / 4;
      reply.usage = {
          truncates ? std::min<std::size_t>(tokens, 2500) : request.messages.back().text.size() / 4, 10};
      return reply;
    }
    bool truncates = false;
  } model;
  model.truncates = GENERATE(false, true);
  world w(ten_files());
  std::map<std::string, int> counts;
  w.options.listeners = {[&](event const& happened) { ++counts[happened.type]; }};
  CHECK(agent<lead>(tools::reading).run(model, w.options).summary == "over");
  CHECK(counts["context_lowered"] == (model.truncates ? 1 : 0));
  CHECK((counts["compacted"] > 0) == model.truncates);
}

TEST_CASE("images in a task and from read_file reach the model, and outlast a resumption") {
  std::string const png("\x89PNG\r\n\x1A\n\0", 9);
  world w({{"a.png", png}, {"big.png", png + repeated("x", max_image_bytes)}});
  w.options.images = {to_image("\xFF\xD8\xFF").value_or(image{})};
  std::vector<event> log;
  w.options.listeners = {[&](event const& happened) { log.push_back(happened); }};
  CHECK_THAT(w.play({read_file("a.png"), read_file("big.png")}).at(1), refused() && has("at most 3932160"));

  w.options.listeners.clear();
  w.options.images.clear();
  scripted_model later({{"root", {"", "", "", "again"}}});
  usual_team().resume(later, history_of(log), w.options);
  auto const messages = later.messages("root");
  CHECK((messages.at(1).images.at(0).media_type == "image/jpeg" &&
         messages.at(1).images.at(0).base64 == "/9j/"));
  CHECK((messages.at(3).images.at(0).media_type == "image/png" &&
         messages.at(3).images.at(0).base64 == "iVBORw0KGgoA"));
}
