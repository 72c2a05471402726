#pragma once

#include "world.hpp"

#include <remit/trace/run_directory.hpp>

/// Records, in the folder `run` beside the repository, a reviewed proposal, a denial and an edit with no
/// review. `words` is in every kind of text that a model or a file can give.
inline fs::path record_job(world& w, std::string const& words) {
  w.options.instruction = words;
  w.options.listeners = {record_in(w.repo.beside("run"))};
  w.run({{"root",
          {dispatch({task("a"), task("b"), task("r", "reviewer", {{"depends_on", {"a", "b"}}})},
                    {{"proposed_transaction", steps_of({replace_text("a.txt", "old", words)})}}),
           call(words), write_file("new" + words, words), words}},
         {"a", {search_for(words), yield(words)}},
         {"b", {yield(words)}},
         {"r", {yield(words, {{"verdict", "accept"}})}}});
  w.options.listeners.clear();
  return w.repo.beside("run");
}
