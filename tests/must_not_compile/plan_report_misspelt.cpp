#include "cast.hpp"

auto read(declare::plan_result<declare::plan_step<std::string, "find", scout>> const& result) {
  return result.report<either_text("fnid", "find")>();
}
