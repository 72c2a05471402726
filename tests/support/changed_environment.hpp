#pragma once

#include "world.hpp"

#include <remit/core/environment.hpp>

/// Sets variables of the environment until it is destroyed.
class changed_environment {
public:
  explicit changed_environment(file_map const& variables) {
    for (auto const& [name, value] : variables) {
      before_[name] = environment_variable(name.c_str());
      ::setenv(name.c_str(), value.c_str(), 1); // NOLINT(concurrency-mt-unsafe): no other thread runs.
    }
  }
  changed_environment(changed_environment const&) = delete;
  changed_environment& operator=(changed_environment const&) = delete;
  ~changed_environment() {
    for (auto const& [name, value] : before_) {
      ::unsetenv(name.c_str());                                     // NOLINT(concurrency-mt-unsafe)
      if (!value.empty()) ::setenv(name.c_str(), value.c_str(), 1); // NOLINT(concurrency-mt-unsafe)
    }
  }

private:
  file_map before_;
};
