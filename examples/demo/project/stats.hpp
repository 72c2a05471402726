#pragma once

#include <algorithm>
#include <vector>

/// The middle value, or the mean of the two middle values. `values` is not empty.
inline double median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  auto const middle = values.size() / 2;
  return values[middle];
}
