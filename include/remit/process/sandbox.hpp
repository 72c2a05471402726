#pragma once

#include <remit/core/config.hpp>
#include <remit/core/enum_names.hpp>
#include <remit/process/command.hpp>

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>
#include <vector>

namespace remit {

enum class sandbox_kind {
  automatic,  ///< The first of the next three that works.
  overlay,    ///< bubblewrap, with an overlay on the checkout.
  copy,       ///< bubblewrap, with a private copy.
  landlock,   ///< Landlock and seccomp, with a private copy.
  unconfined, ///< A private copy and nothing more. Never chosen automatically.
};

REMIT_ENUM_NAMES(sandbox_kind, automatic, overlay, copy, landlock, unconfined)

/// Bounds what one command may use, with all its descendants. A command that passes a bound is ended. Zero
/// lifts a bound.
struct sandbox_limits {
  /// Returns three quarters of this machine's memory, in bytes.
  REMIT_DECL static std::uint64_t default_memory();
  static constexpr std::size_t default_processes = 8192;

  std::uint64_t memory = default_memory();   ///< Bytes in use. Address space that is only reserved is free.
  std::size_t processes = default_processes; ///< Each thread counts as one.
  /// Bytes in the files that the command writes. It gets less if it would leave the disk nearly full.
  std::uint64_t disk = std::uint64_t{64} << 30U;
};

struct sandbox_settings {
  sandbox_kind kind = sandbox_kind::automatic;
  bool network = false;
  std::vector<std::string> environment{}; ///< Variables to pass on, beside `PATH`, the locale's and `TZ`.
  /// A sandbox shows these folders less their credentials, beside the toolchains that `PATH` leads to. A
  /// relative path is in the user's home, unless a variable such as `CARGO_HOME` has moved it.
  std::vector<std::filesystem::path> toolchains{
      // clang-format off
      ".local/bin", ".local/lib", ".asdf", ".local/share/mise", ".local/state/mise/trusted-configs",
      ".config/mise/config.toml", ".tool-versions",
      ".cargo", ".rustup", "go/bin", "go/pkg/mod", ".rbenv", ".nuget/packages",
      ".pyenv", ".local/share/uv", ".cache/uv", ".cache/pip", ".cache/pypoetry",
      ".nvm", ".config/nvm", ".fnm", ".local/share/fnm", ".volta", ".bun", ".npm/_cacache", ".local/share/pnpm",
      ".cache/yarn", ".yarn/berry", ".cache/node/corepack", ".cache/node-gyp", ".cache/ms-playwright",
      ".sdkman", ".m2", ".gradle/caches/modules-2", ".gradle/wrapper", ".gradle/jdks", ".gradle/init.d",
      ".gradle/init.gradle", ".gradle/gradle.properties",
      // clang-format on
  };
  sandbox_limits limits{};
};

namespace detail {

/// A sandbox keeps this much of a program's output. Past that, the middle is left out.
inline constexpr std::size_t max_sandbox_output = std::size_t{8} << 20U;

struct toolchain_plan;

/// Says where a sandboxed command works.
struct sandbox_layout {
  std::filesystem::path checkout;
  /// This private folder has `home` and `tmp`, in which an earlier command may have left anything. It also
  /// has `edits`, `upper` and `work` for an overlay, and otherwise `copy`.
  std::filesystem::path scratch;
  std::filesystem::path objects; ///< Git's objects, if they are outside the checkout.
  std::shared_ptr<toolchain_plan const> toolchains;
  bool shows_checkout = true; ///< If false, an overlay has only `edits` below `upper`.
};

struct sandbox_result : command_result {
  std::string exceeded{};            ///< If the command was ended for passing a bound, this says which.
  std::vector<std::string> bounds{}; ///< Says in words which bounds held.
};

/// Runs a program, which is looked up on `PATH`. `settings.kind` is not `automatic`. No descendant is left
/// when the call returns or throws. Throws `error`, with the program not started, if the sandbox does not
/// work here.
REMIT_DECL sandbox_result run_sandboxed(std::vector<std::string> const& arguments,
                                        std::chrono::milliseconds timeout, sandbox_layout const& layout,
                                        sandbox_settings const& settings, cancellation const& cancel);

} // namespace detail
} // namespace remit

#ifndef REMIT_SEPARATE_COMPILATION
#include <remit/process/impl/sandbox.ipp>
#endif
