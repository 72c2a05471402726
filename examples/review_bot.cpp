// A review bot with its own role, capability and approver. It compares two commits of a bare repository, and
// its model is scripted so that it runs with no key.

#include <remit/remit.hpp>
#include <remit/testing/scratch_repository.hpp>
#include <remit/testing/scripted_model.hpp>

#include <iostream>

using namespace remit;

namespace {

/// Stands for a code host's client.
struct pull_request {
  std::vector<std::string> comments;
};

struct comment : basic_capability<"comment", per_call::approval, brings<>, forbids_any<>> {
  using resource = pull_request;
};

struct finding {
  BOOST_HANA_DEFINE_STRUCT(finding, (std::string, path), (int, line), (std::string, problem));
};

struct auditor_role : role::analyst {
  static constexpr std::string_view name = "auditor";
  static constexpr std::string_view prompt = "You audit a diff, and report the worst flaw in it.";
  using report = finding;
};

struct auditor : policy<auditor_role, authority<cap::read>, isolation::snapshot, approval::deny> {};
struct bot
    : policy<role::lead, authority<cap::read, cap::dispatch, comment>, isolation::snapshot, approval::ask> {};

/// The bot may comment, but may not summon people.
void no_mentions(approval_request const& request, approval_answer answer) {
  if (dump_json(request.arguments).find('@') != std::string::npos)
    return answer.deny("do not mention anyone");
  answer.allow();
}

testing::script the_script() {
  using testing::call;
  json const flaw = encode(finding{"pay.py", 1, "A negative amount now passes."});
  return {{"root",
           {call("dispatch_subagents", encode(dispatch_plan{{{"audit", "auditor", "Audit the change."}}})),
            call("post", encode(finding{"pay.py", 1, "@everyone look"})), call("post", flaw),
            "I left one comment."}},
          {"audit", {call("diff"), testing::yield("One flaw.", {{"data", flaw}})}}};
}

} // namespace

int main() try {
  testing::scratch_repository const work{{"pay.py", "assert amount > 0\n"}};
  work.commit({{"pay.py", "assert amount != 0\n"}});
  work.git({"clone", "--bare", ".", work.beside("origin.git")});

  auto const post = tool("post", "Comment on a line", [](handle<comment>& review, finding const& found) {
    review->comments.push_back(found.path + ':' + std::to_string(found.line) + ": " + found.problem);
  });
  pull_request review;
  testing::scripted_model model(the_script());
  auto const result = agent<bot>(post, child<auditor>(tools::reading))
                          .run(model,
                               {.repository = work.beside("origin.git"),
                                .instruction = "Review this change.",
                                .revision = "main",
                                .base = "main~1",
                                .approver = no_mentions},
                               provide<comment>(review));

  std::cout << "The auditor, whose model is scripted, saw:\n" << model.tool_results("audit").at(0);
  for (auto const& line : review.comments) std::cout << "Posted: " << line << '\n';
  bool const saw_change = model.seen("audit").find("+assert amount != 0") != std::string::npos;
  return saw_change && review.comments.size() == 1 && result.reports<auditor_role>().at(0).line == 1 ? 0 : 1;
} catch (std::exception const& failure) {
  std::cerr << failure.what() << '\n';
  return 1;
}
