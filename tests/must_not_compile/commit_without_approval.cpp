#include "cast.hpp"

void publish(session<lead<>>& run, transaction<either<stage::guarded, stage::approved>> edits) {
  run.commit(std::move(edits));
}
