#pragma once

#include <array>
#include <string_view>

/// These tables hold what remit knows of the system's folders and of toolchains. A list is words, separated
/// by spaces. A relative folder is in the user's home.
namespace remit::detail::toolchain_table {

inline constexpr std::array system_folders{"/usr",   "/etc",   "/bin",    "/sbin", "/lib",
                                           "/lib32", "/lib64", "/libx32", "/opt",  "/nix/store"};
/// Only root can read these paths. They are hidden because root may run a check.
inline constexpr std::string_view system_secrets =
    "/etc/shadow /etc/shadow- /etc/gshadow /etc/gshadow- /etc/ssh /etc/ssl/private";

/// Nothing in these folders is shown.
inline constexpr std::string_view closed_folders =
    "/proc /sys /dev .ssh .gnupg .password-store .aws .azure .kube .config/gcloud .config/gh .config/remit "
    ".local/share/keyrings";
/// These folders hold the files of many programs, so none is shown whole.
inline constexpr std::string_view containers =
    "/tmp /var/tmp /var/lib /run/user /home /mnt /media .config .cache .local/share .local/state Desktop "
    "Documents Downloads";
inline constexpr std::string_view container_variables =
    "XDG_CONFIG_HOME XDG_CACHE_HOME XDG_DATA_HOME XDG_STATE_HOME XDG_RUNTIME_DIR TMPDIR";

/// Describes a folder that programs write in.
struct cache {
  std::string_view folder;
  /// Where there is no overlay, this many levels of the folder can be written. With 0, it starts empty.
  int depth;
  /// If false, an overlay keeps the writes for one command only, and starts a millisecond sooner.
  bool lasts = true;
};

inline constexpr auto caches = std::to_array<cache>({
    {".cargo", 4},
    {".rustup", 1, false},
    {"go/pkg/mod", 2},
    {".nuget/packages", 2},
    {".cache/uv", 0}, // uv cannot install a package that is a link.
    {".cache/pip", 1},
    {".cache/pypoetry", 2},
    {".npm/_cacache", 4},
    {".local/share/pnpm", 3},
    {".bun", 3},
    {".cache/yarn", 2},
    {".yarn/berry", 2},
    {".cache/node/corepack", 2},
    {".m2", 4},
    {".gradle/caches/modules-2", 2},
    {".gradle/wrapper", 4},
    {".gradle/jdks", 1},
});

/// Programs open a cache's files for writing if their names end like this, even if they only read the cache.
inline constexpr std::string_view state_files =
    "lock .lck .bin .db .gitignore .package-cache .package-cache-mutate .global-cache .properties "
    ".repositories maven-metadata-local.xml";

/// Describes a variable that moves a folder out of its usual place.
struct relocation {
  char const* variable;
  std::string_view folder;
};

/// The first row that is set and fits a folder says where that folder is.
inline constexpr auto relocations = std::to_array<relocation>({
    {"CARGO_HOME", ".cargo"},
    {"RUSTUP_HOME", ".rustup"},
    {"GOMODCACHE", "go/pkg/mod"},
    {"GOPATH", "go"},
    {"RBENV_ROOT", ".rbenv"},
    {"NUGET_PACKAGES", ".nuget/packages"},
    {"PYENV_ROOT", ".pyenv"},
    {"UV_CACHE_DIR", ".cache/uv"},
    {"PIP_CACHE_DIR", ".cache/pip"},
    {"NVM_DIR", ".nvm"},
    {"FNM_DIR", ".local/share/fnm"},
    {"VOLTA_HOME", ".volta"},
    {"BUN_INSTALL", ".bun"},
    {"PNPM_HOME", ".local/share/pnpm"},
    {"npm_config_cache", ".npm"},
    {"SDKMAN_DIR", ".sdkman"},
    {"GRADLE_USER_HOME", ".gradle"},
    {"ASDF_DATA_DIR", ".asdf"},
    {"MISE_DATA_DIR", ".local/share/mise"},
    {"XDG_CACHE_HOME", ".cache"},
    {"XDG_DATA_HOME", ".local/share"},
});

/// These variables are passed on, and the folder or file that each one names is shown.
inline constexpr std::string_view path_variables =
    "JAVA_HOME MAVEN_HOME M2_HOME GRADLE_HOME ANDROID_HOME GOROOT DOTNET_ROOT CUDA_HOME CONDA_PREFIX VIRTUAL_ENV "
    "UV_PYTHON_INSTALL_DIR SSL_CERT_FILE SSL_CERT_DIR NIX_SSL_CERT_FILE CURL_CA_BUNDLE REQUESTS_CA_BUNDLE "
    "NODE_EXTRA_CA_CERTS GIT_SSL_CAINFO PIP_CERT CARGO_HTTP_CAINFO";
/// These variables are only passed on.
inline constexpr std::string_view plain_variables =
    "PATH LANG LC_ALL TZ RUSTUP_TOOLCHAIN PYENV_VERSION RBENV_VERSION CONDA_DEFAULT_ENV MAMBA_ROOT_PREFIX CC CXX "
    "CPATH LIBRARY_PATH LD_LIBRARY_PATH PKG_CONFIG_PATH CMAKE_PREFIX_PATH";

/// An install prefix keeps its programs in one of these folders.
inline constexpr std::string_view program_folders = "bin sbin condabin libexec";
/// A prefix that has one of these entries holds an installation and nothing else, so it is shown whole.
inline constexpr std::string_view installation_marks =
    "pyvenv.cfg conda-meta lib/pkgconfig/python3.pc lib/jvm.cfg bin/m2.conf pkg/tool lib/rustlib Cellar";
/// Of any other prefix, these folders are shown.
inline constexpr std::string_view prefix_folders = "lib lib64 libexec include share";
/// A folder that has one of these entries is somebody's project.
inline constexpr std::string_view project_marks =
    ".git .hg .jj .svn package.json Cargo.toml pyproject.toml setup.py Gemfile go.mod pom.xml build.gradle "
    "build.gradle.kts CMakeLists.txt Makefile";

// In these patterns, which are relative to a shown folder, a `*` stands for any one entry.

/// These paths are masked whatever they hold, unless they are programs.
inline constexpr std::string_view credential_patterns =
    "credentials auth tokens settings-security.xml "
    "*/.npmrc versions/*/pip.conf versions/node/*/etc/npmrc installs/*/*/pip.conf "
    "installs/*/*/etc/npmrc";
/// These files are masked if their names and contents show a credential.
inline constexpr std::string_view examined_patterns =
    "* */* envs/*/* envs/*/conda-meta/state envs/*/etc/conda/activate.d/* etc/conda/activate.d/* "
    "node-versions/*/installation/etc/* installs/*/*/conf/* candidates/*/*/conf/*";

} // namespace remit::detail::toolchain_table
