#include "support/world.hpp"

#include <remit/transaction/detail/checkout_lock.hpp>
#include <remit/transaction/detail/publication.hpp>

#include <csignal>
#include <future>
#include <thread>

#include <sys/resource.h>

namespace {

file_content bytes(std::string text) { return {std::make_shared<std::string const>(std::move(text))}; }

} // namespace

TEST_CASE("an edit that the user saves at the last instant is put back, and so is everything before it") {
  world const w({{"a", "1"}, {"b", "1"}, {"z", "the user's"}});
  auto const before = w.repo.state();
  file_content const last = GENERATE(bytes("2"), file_content{});
  std::vector<file_change> const changes{{"a", bytes("1"), bytes("2")},
                                         {"b", bytes("1"), {}},
                                         {"new/deep/c", {}, bytes("2")},
                                         {"z", bytes("1"), last}};
  auto const top = detail::open_top(w.repo.path());
  // This skips the first comparison, as a write that came just after it would.
  CHECK_THROWS_AS(
      detail::publication(top, w.repo.beside("state"), {"run", "token", changes, {"new", "new/deep"}}).run(),
      conflict_error);
  CHECK(w.repo.state() == before);
}

TEST_CASE("a write that fails leaves nothing behind") {
  world const w;
  auto const before = w.repo.state();
  rlimit old{};
  ::getrlimit(RLIMIT_FSIZE, &old);
  rlimit const small{1000, old.rlim_max};
  auto* const handler = std::signal(SIGXFSZ, SIG_IGN);
  ::setrlimit(RLIMIT_FSIZE, &small);
  auto const result =
      usual_team().open(w.options).transact({{edit_step::replace_text("a.txt", "old", "new"),
                                              edit_step::write_file("new/big", repeated("x", 2000))}});
  ::setrlimit(RLIMIT_FSIZE, &old);
  std::ignore = std::signal(SIGXFSZ, handler);
  CHECK_THAT(result.reason, has("File too large"));
  CHECK(w.repo.state() == before);
}

TEST_CASE("runs that publish into one checkout lose none of each other's edits") {
  world w({{"count", ""}});
  std::atomic<std::size_t> committed = 0;
  {
    std::vector<std::jthread> threads(4);
    for (auto& thread : threads)
      thread = std::jthread([&] {
        auto run = usual_team().open(w.options);
        for (int round = 0; round < 10; ++round) {
          auto const result = run.transact(
              [](editable_workspace& files) { files.write("count", files.read("count") + 'x'); });
          committed += result.status == transaction_status::committed ? 1 : 0;
        }
      });
  }
  CHECK(committed > 0);
  CHECK(w.repo.read("count").size() == committed);
}

TEST_CASE("a publisher that waits for a check goes before the checks that come later") {
  scratch_repository const repo;
  auto const lock = [&](int kind, std::chrono::milliseconds patience) {
    return detail::lock_checkout(repo.path(), kind, {.deadline = cancellation::after(patience)});
  };
  auto const is_kept_out = [&] {
    try {
      return !lock(LOCK_SH, std::chrono::milliseconds(20));
    } catch (stopped_error const&) {
      return true;
    }
  };
  auto first_check = lock(LOCK_SH, {});
  CHECK_FALSE(is_kept_out());
  auto publisher = std::async(std::launch::async, lock, LOCK_EX, std::chrono::minutes(1));
  while (!is_kept_out())
    REQUIRE(publisher.wait_for(std::chrono::milliseconds(1)) == std::future_status::timeout);
  first_check = {};
  CHECK(static_cast<bool>(publisher.get()));
}
