#pragma once

#include <remit/process/detail/landlock.hpp>
#include <remit/process/detail/private_layers.hpp>
#include <remit/process/sandbox.hpp>

/// These functions say what each kind of sandbox shows to a program: its folders and its variables.
namespace remit::detail {

inline bool has_mounts(sandbox_kind kind) {
  return kind == sandbox_kind::overlay || kind == sandbox_kind::copy;
}

inline variable_map sandbox_variables(sandbox_layout const& layout, sandbox_settings const& settings) {
  bool const is_mounted = has_mounts(settings.kind);
  auto const home = is_mounted ? user_home() : layout.scratch / "home";
  auto const tmp = is_mounted ? "/tmp" : layout.scratch / "tmp";
  // Python's cache goes by size and whole seconds, and so would hide a quick second edit from the next check.
  variable_map variables{{"HOME", home}, {"TMPDIR", tmp}, {"TERM", "dumb"}, {"PYTHONDONTWRITEBYTECODE", "1"}};
  for (auto const& name : settings.environment)
    if (auto const value = environment_variable(name.c_str()); !value.empty()) variables[name] = value;
  for (auto const& [name, value] : layout.toolchains->variables)
    variables[name] =
        is_mounted ? value
                   : replace_all(value, layout.checkout.native() + '/', (layout.scratch / "copy/").native());
  if (is_mounted) return variables;

  for (auto const& [variable, folder] : toolchain_table::relocations)
    if (variables.contains(variable)) variables[variable] = home / folder;
  // The scratch folder may lie in some repository of the user's, which git must not find.
  variables["GIT_CEILING_DIRECTORIES"] = layout.scratch;
  // mise trusts its settings by their path, which is another here.
  variables["MISE_TRUSTED_CONFIG_PATHS"] = "/";
  // Java heeds neither `HOME` nor `TMPDIR`.
  variables["JAVA_TOOL_OPTIONS"].insert(
      0, cat("-Duser.home=\"", home.native(), "\" -Djava.io.tmpdir=\"", tmp.native(), "\" "));
  return variables;
}

/// Builds bubblewrap's command line, and prepares the folders that it names. Everything appears at its own
/// path, so that a build folder with absolute paths in it still works.
class bubblewrap_line {
public:
  bubblewrap_line(sandbox_layout const& layout, sandbox_settings const& settings)
      : plan_(*layout.toolchains), scratch_(layout.scratch) {
    bool const has_overlays = settings.kind == sandbox_kind::overlay;
    add_system();
    if (settings.network)
      add({"--share-net", "--ro-bind-try", "/run/systemd/resolve", "/run/systemd/resolve"});
    add({"--bind", scratch_ / "tmp", "/tmp", "--bind", make_folders(scratch_, "home"),
         mount_point(plan_.home)});
    for (auto const& [place, target] : plan_.links) add_link(place, target);
    for (auto const& folder : plan_.folders) add_folder(folder, has_overlays && folder.can_overlay);

    if (!layout.objects.empty()) add({"--ro-bind", layout.objects, mount_point(layout.objects)});
    if (has_overlays) {
      if (layout.shows_checkout) add({"--overlay-src", layout.checkout});
      add({"--overlay-src", scratch_ / "edits", "--overlay", scratch_ / "upper", scratch_ / "work"});
    } else {
      add({"--bind", scratch_ / "copy"});
    }
    add({mount_point(layout.checkout), "--chdir", layout.checkout, "--"});
  }

  std::vector<std::string> take() && { return std::move(words_); }

private:
  void add(std::initializer_list<std::string> more) { words_.insert(words_.end(), more); }

  /// Each mount takes time, so a link into `/usr` stays a link, and only what this user can read is covered.
  void add_system() {
    std::error_code ignored;
    for (auto const* const folder : toolchain_table::system_folders)
      if (auto const target = "/" / std::filesystem::read_symlink(folder, ignored); is_within(target, "/usr"))
        add({"--symlink", target, folder});
      else
        add({"--ro-bind-try", folder, folder});
    for (auto const& path : plan_.closed) {
      if (!is_system_path(path) || is_within(path, plan_.home) || ::access(path.c_str(), R_OK) != 0) continue;
      if (is_directory(path, ignored))
        add({"--tmpfs", path});
      else
        add({"--ro-bind", "/dev/null", path});
    }
    add({"--proc", "/proc", "--dev", "/dev"});
  }

  /// Names a place in the sandbox as a path below one of the scratch folders.
  struct private_place {
    std::filesystem::path top;
    std::filesystem::path name;
  };

  /// Returns where `place` really is, if it is inside the private home or the private `/tmp`.
  [[nodiscard]] std::optional<private_place> find_private(std::filesystem::path const& place) const {
    for (auto const& [shown, own] :
         {std::pair(plan_.home, "home"), std::pair(std::filesystem::path("/tmp"), "tmp")})
      if (place != shown && is_within(place, shown))
        return private_place{scratch_ / own, place.lexically_relative(shown)};
    return std::nullopt;
  }

  /// Returns `place`, having made it ready if it is private. Left to itself, bubblewrap would follow the
  /// links that a command has left there.
  std::filesystem::path mount_point(std::filesystem::path place, bool is_folder = true) {
    if (auto const own = find_private(place)) (is_folder ? make_folders : make_room)(own->top, own->name);
    return place;
  }

  void add_link(std::filesystem::path const& place, std::filesystem::path const& target) {
    if (target.empty())
      add({"--dir", mount_point(place)});
    else if (auto const own = find_private(place))
      make_link(own->top, own->name, target);
    else
      add({"--symlink", target, place});
  }

  void add_folder(shown_folder const& folder, bool as_overlay) {
    std::error_code ignored;
    auto const status = std::filesystem::status(folder.real, ignored);
    if (!exists(status)) return;
    auto const place = mount_point(folder.real, is_directory(status));
    auto const layer = [&](std::string_view name) {
      return make_folders(scratch_, layer_name(folder, name));
    };
    if (!folder.cache && folder.parts == path_list{place}) {
      add({"--ro-bind", place, place});
    } else if (as_overlay) {
      add({"--overlay-src", place, "--overlay-src", make_masks(scratch_, folder)});
      if (folder.cache && folder.cache->lasts)
        add({"--overlay", layer("upper"), layer("work"), place});
      else
        add({folder.cache ? "--tmp-overlay" : "--ro-overlay", place});
    } else if (folder.cache) {
      constexpr auto const* originals = "/.originals";
      add_parts(folder, originals);
      add({"--bind", make_mirror(scratch_, folder, originals), place});
    } else {
      add({"--tmpfs", place});
      add_parts(folder, "/");
    }
  }

  void add_parts(shown_folder const& folder, std::filesystem::path const& below) {
    std::error_code ignored;
    for (auto const& part : folder.parts)
      if (auto const target = read_symlink(part, ignored); target.empty())
        add({"--ro-bind-try", part, below / part.relative_path()});
      else
        add({"--symlink", target, below / part.relative_path()});
  }

  toolchain_plan const& plan_;
  std::filesystem::path scratch_;
  std::vector<std::string> words_{"bwrap", "--unshare-all", "--die-with-parent", "--cap-drop", "ALL"};
};

/// Fills the home of a sandbox that has no mounts with links, and returns the mirrors that they lead to.
inline path_list link_toolchains(sandbox_layout const& layout) {
  auto const& plan = *layout.toolchains;
  path_list mirrors;
  path_list linked;
  for (auto const& [name, real] : plan.in_home) {
    if (is_within_any(name, linked)) continue;
    auto target = real;
    if (auto const* const folder = plan.folder_of(real);
        folder != nullptr && (folder->cache || !folder->masked.empty()))
      target = moved(real, folder->real, mirrors.emplace_back(make_mirror(layout.scratch, *folder, "/")));
    make_link(layout.scratch / "home", linked.emplace_back(name), target);
  }
  return mirrors;
}

inline void add_rules(landlock_sandbox const& landlock, sandbox_layout const& layout,
                      path_list const& mirrors) {
  std::error_code ignored;
  auto const allow_reading = [&](path_list const& parts) {
    // A rule on a link would be on its target, which may be closed.
    for (auto const& part : parts)
      if (!is_symlink(part, ignored)) landlock.allow_reading(part);
  };
  for (auto const& folder : layout.toolchains->folders) allow_reading(folder.parts);
  allow_reading(layout.toolchains->system_parts);
  allow_reading({std::filesystem::canonical("/etc/resolv.conf", ignored), "/proc", layout.objects});
  for (auto const* const device : {"/dev/null", "/dev/zero", "/dev/random", "/dev/urandom"})
    landlock.allow_writing(device);
  for (auto const* const own : {"copy", "home", "tmp"}) landlock.allow_writing(layout.scratch / own);
  for (auto const& mirror : mirrors) landlock.allow_writing(mirror);
}

/// Returns a command, still without its program, that starts in the sandbox's folders with its variables.
/// `landlock` is null for every other kind of sandbox.
inline command sandboxed_command(sandbox_layout const& layout, sandbox_settings const& settings,
                                 landlock_sandbox const* landlock) {
  std::vector<std::string> environment;
  for (auto const& [name, value] : sandbox_variables(layout, settings))
    environment.push_back(cat(name, '=', value));
  if (has_mounts(settings.kind))
    return {.arguments = bubblewrap_line(layout, settings).take(), .folder = "/", .environment = environment};
  auto const mirrors = link_toolchains(layout);
  if (landlock != nullptr) add_rules(*landlock, layout, mirrors);
  return {.folder = layout.scratch / "copy", .environment = environment};
}

} // namespace remit::detail
