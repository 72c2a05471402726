#pragma once

#include <remit/core/text.hpp>
#include <remit/policy/capabilities.hpp>
#include <remit/policy/rules.hpp>
#include <remit/tool/definition.hpp>
#include <remit/workspace/detail/edits/edit.hpp>
#include <remit/workspace/detail/files/compare.hpp>
#include <remit/workspace/diff.hpp>
#include <remit/workspace/search.hpp>

#include <string>
#include <string_view>
#include <vector>

namespace remit {
namespace detail {

struct handle_maker;

} // namespace detail

/// Tells whether a capability gives access to an object, whose type is its `resource`.
template <class Cap>
concept has_resource = requires { typename Cap::resource; };

/// Gives a tool access to the files. It has only the members that `Caps` give, and a tool that asks for it
/// needs `Caps` of its agent. It lasts for one call, and is for one thread at a time.
///
/// Every path starts at the top of the repository and passes the path rule. Edits go to a fork of the agent's
/// view: returning proposes them as one transaction, and throwing discards them.
template <capability... Caps>
class workspace final {
public:
  static constexpr std::size_t default_diff_bytes = detail::page_bytes;

  workspace(workspace const&) = delete;
  workspace& operator=(workspace const&) = delete;
  ~workspace() {} // NOLINT(modernize-use-equals-default): user-provided, which rules out `std::bit_cast`.

  /// Returns the file's exact bytes.
  [[nodiscard]] std::string read(std::string_view path) const
    requires rule::handle_gives<cap::read, Caps...>
  {
    auto const file = call_.files.open(path);
    auto const bytes = call_.files.read(*file);
    call_.files.log().note(file->path, *bytes, detail::read_state::aware);
    return *bytes;
  }

  [[nodiscard]] bool exists(std::string_view path) const
    requires rule::handle_gives<cap::read, Caps...>
  {
    return call_.files.locate(path).entry.file != nullptr;
  }

  /// Returns the files at or under `path`, in order, in the form of `quote_path`.
  [[nodiscard]] std::vector<std::string> list(std::string_view path = {}, std::string const& glob = {}) const
    requires rule::handle_gives<cap::read, Caps...>
  {
    auto const files = call_.files.select(path, glob);
    return detail::map_to_vector(files, [](auto const& file) { return quote_path(file->path); });
  }

  [[nodiscard]] search_result search(search_query const& query) const
    requires rule::handle_gives<cap::read, Caps...>
  {
    return detail::search(call_.files, query);
  }

  /// Returns the diff from the base to this view, cut at `limit` bytes.
  [[nodiscard]] std::string diff(std::string_view path = {}, std::size_t limit = default_diff_bytes) const
    requires rule::handle_gives<cap::read, Caps...>
  {
    return detail::diff_against_base(call_.files, path, limit);
  }

  /// Writes these exact bytes to the file. A file that someone else has changed during the run must be read
  /// first. Hooks see this as `write_file`.
  void write(std::string_view path, std::string_view bytes) const
    requires rule::handle_gives<cap::draft, Caps...>
  {
    detail::write_bytes(call_.files, path, std::string(bytes));
    call_.end_step("write_file", {{"path", path}, {"content", bytes}});
  }

  /// Replaces the one match of `old_text`, keeping the file's line endings. Hooks see this as `replace_text`.
  void replace(std::string_view path, std::string_view old_text, std::string_view new_text) const
    requires rule::handle_gives<cap::draft, Caps...> && rule::handle_gives<cap::read, Caps...>
  {
    detail::replace_text(call_.files, path, old_text, new_text);
    call_.end_step("replace_text", {{"path", path}, {"old_text", old_text}, {"new_text", new_text}});
  }

  /// Deletes the file. Hooks see this as `delete_file`.
  void remove(std::string_view path) const
    requires rule::handle_gives<cap::draft, Caps...>
  {
    detail::delete_file(call_.files, path);
    call_.end_step("delete_file", {{"path", path}});
  }

  /// Runs a program, which is looked up on `PATH`, in a sandbox at the top of this view. Hooks and guards see
  /// it as `shell`. With `cap::draft`, what it changed in source files becomes edits of this call, unless it
  /// timed out; if those cannot all be kept, this throws. Without `cap::draft`, they are dropped.
  shell_result run(std::vector<std::string> arguments, // NOLINT(modernize-use-nodiscard): run for its effect.
                   std::chrono::milliseconds timeout = default_command_timeout) const
    requires rule::handle_gives<cap::shell, Caps...>
  {
    return call_.run_command(call_, {std::move(arguments), timeout, holds<authority<Caps...>, cap::draft>});
  }

private:
  friend struct detail::handle_maker;

  explicit workspace(detail::invocation& call) : call_(call) {}

  detail::invocation& call_;
};

/// Gives a tool access to the resource of `Cap`, which is bound when the team runs. For a capability with no
/// resource, it only declares that the tool uses it. It lasts for one call.
template <capability Cap>
class handle final {
public:
  handle(handle const&) = delete;
  handle& operator=(handle const&) = delete;
  ~handle() {} // NOLINT(modernize-use-equals-default): user-provided, which rules out `std::bit_cast`.

  auto* operator->() const
    requires has_resource<Cap>
  {
    return std::any_cast<typename Cap::resource*>(call_.resources.at(typeid(Cap)));
  }

  auto& operator*() const
    requires has_resource<Cap>
  {
    return *operator->();
  }

private:
  friend struct detail::handle_maker;

  explicit handle(detail::invocation& call) : call_(call) {}

  detail::invocation& call_;
};

/// Carries a resource to `run`.
template <has_resource Cap>
struct provided {
  typename Cap::resource* resource;
};

/// Binds the resource of `Cap`. It must outlast the run, and be safe for the agents to use at once.
template <has_resource Cap>
provided<Cap> provide(typename Cap::resource& resource) {
  return {std::addressof(resource)};
}

namespace detail {

/// Constructs handles, as their only friend. It is not a template, so it cannot be specialised, and it makes
/// a handle only from a call in progress.
struct handle_maker final {
  template <class Handle>
  static Handle make(std::same_as<invocation> auto& call) {
    return Handle(call);
  }
};

} // namespace detail
} // namespace remit
