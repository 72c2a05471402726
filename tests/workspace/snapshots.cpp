#include "support/world.hpp"

TEST_CASE("a child sees uncommitted work, and later changes on disk do not reach its view") {
  world w({{"clean", "FIRST\n"}, {"dirty", "committed\n"}, {"gone", "DELETED\n"}, {"dir/in", "FIRST\n"}});
  w.repo.write({{"dirty", "FIRST\n"}, {"untracked", "FIRST\n"}, {"../outside/in", "LATER\n"}});
  fs::remove(w.repo.path() / "gone");
  if (GENERATE(false, true))
    w.options.capacity = std::make_shared<capacity>(capacity_limits{.cache_bytes = 0});
  auto const change_everything = [&] {
    w.repo.write({{"clean", "LATER\n"}, {"dirty", "LATER\n"}, {"added", "LATER\n"}, {"gone", "LATER\n"}});
    fs::remove(w.repo.path() / "untracked");
    fs::remove_all(w.repo.path() / "dir");
    fs::create_directory_symlink("../outside", w.repo.path() / "dir");
    w.repo.commit();
  };
  auto const results = w.play_child(
      {after(change_everything, search_for("FIRST|LATER|DELETED")), read_file("added"), call("diff")});
  CHECK(results[0] == "clean:1:FIRST\ndir/in:1:FIRST\ndirty:1:FIRST\nuntracked:1:FIRST\n");
  CHECK_THAT(results[1], refused());
  CHECK_THAT(results[2], has("-committed\n+FIRST") && has("gone: +0 -1") && !has("LATER"));
}

TEST_CASE("the root and a later dispatch see the disk as it now is") {
  world w({{"a.txt", "FIRST\n"}});
  auto const edit = [&] { w.repo.write({{"a.txt", "LATER\n"}}); };
  w.run({{"root",
          {search_for("FIRST"), dispatch({task("a")}), read_file("a.txt"), search_for("LATER"),
           dispatch({task("b")}), "over"}},
         {"a", {after(edit, yield("ok"))}},
         {"b", {read_file("a.txt"), yield("ok")}}});
  CHECK(w.model->tool_results().at(2) == "1\tLATER\n");
  CHECK(w.model->tool_results().at(3) == "a.txt:1:LATER\n");
  CHECK(w.model->tool_results("b").at(0) == "1\tLATER\n");
}

TEST_CASE("past the cap on pinned bytes, a changed file is an error and never newer bytes") {
  world const w;
  w.repo.write({{"lost", "FIRST, and long\n"}, {"quiet", "FIRST, and long\n"}});
  auto const files = std::make_shared<detail::repository>(
      detail::repository_settings{.place = w.repo.path(), .pinned_bytes = 10});
  auto view = detail::file_view(files, {}).frozen();
  w.repo.write({{"lost", "LATER, and longer\n"}});
  CHECK(*view.read(*view.open("quiet")) == "FIRST, and long\n");
  auto const read_lost = [&] { return *view.read(*view.open("lost")); };
  CHECK_THROWS_WITH(read_lost(), has("lost has changed on disk"));
}

TEST_CASE("children share one file table, and the cache keeps within its bound") {
  world const w({{"a", repeated("a", 600'000)}, {"b", repeated("b", 600'000)}});
  auto const shared = std::make_shared<capacity>(capacity_limits{.cache_bytes = 1'000'000});
  {
    auto const files = std::make_shared<detail::repository>(
        detail::repository_settings{.place = w.repo.path(), .revision = "HEAD", .capacity = shared});
    auto view = detail::file_view(files, {}).frozen();
    CHECK(view.narrowed(strings{"a"}).table() == view.table());
    CHECK(view.read(*view.open("a"))->size() + view.read(*view.open("b"))->size() == 1'200'000);
    CHECK(shared->cache.try_borrow(400'000));
    CHECK_FALSE(shared->cache.try_borrow(400'001));
  }
  CHECK(shared->cache.try_borrow(1'000'000));
}
