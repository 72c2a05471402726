#include "cast.hpp"

void publish(session<lead<>>& run, either<verdict, transaction<stage::approved>> leave) {
  run.commit(std::move(leave));
}
