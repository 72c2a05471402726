#include "support/world.hpp"

#include <remit/core/environment.hpp>
#include <remit/process/command.hpp>
#include <remit/process/toolchains.hpp>

#include <cstdlib>

#include <unistd.h>

namespace toolchain_tests {
namespace {

sandbox_kind each_sandbox() {
  auto const kind = GENERATE(sandbox_kind::overlay, sandbox_kind::copy, sandbox_kind::landlock);
  UNSCOPED_INFO("sandbox " << static_cast<int>(kind));
  return kind;
}

/// Makes a home beside a repository, and runs scripts in a sandbox for the user who has that home. In a path
/// or a script, `@` stands for the folder that has both.
class machine {
public:
  explicit machine(sandbox_kind kind) {
    settings.kind = kind;
    ::environ = no_variables_.data();
    set("HOME", "@/home");
    set("PATH", "/usr/bin:/bin");
    for (auto const* const folder : {"home", "tmp", "edits", "upper", "work", "copy"})
      fs::create_directories(at(scratch) / folder);
  }
  machine(machine const&) = delete;
  machine& operator=(machine const&) = delete;
  ~machine() {
    ::environ = users_variables_;
    run_command({.arguments = {"chmod", "-R", "u+rwx", at(scratch)}});
  }

  [[nodiscard]] std::string expand(std::string const& text) const {
    return detail::replace_all(text, "@/", repo.beside("").native());
  }
  [[nodiscard]] fs::path at(std::string const& name) const { return repo.beside("home") / expand(name); }

  void set(char const* name, std::string const& value) const {
    ::setenv(name, expand(value).c_str(), 1); // NOLINT(concurrency-mt-unsafe): no other thread runs.
  }
  void put_on_path(std::string const& folders) const {
    set("PATH", folders + ':' + environment_variable("PATH"));
  }
  void write(file_map const& files) const {
    for (auto const& [name, text] : files) repo.write({{at(name).lexically_relative(repo.path()), text}});
  }
  void install(std::string const& name, std::string const& script) const {
    write({{name, "#!/bin/sh\n" + expand(script) + '\n'}});
    fs::permissions(at(name), fs::perms::owner_all);
  }
  void link(std::string const& name, std::string const& target) const {
    fs::create_directories(at(name).parent_path());
    fs::create_symlink(expand(target), at(name));
  }

  std::string run(std::string const& script) {
    return detail::run_sandboxed({"/bin/sh", "-c", expand(script)}, std::chrono::minutes(1), layout(),
                                 settings, {})
        .output;
  }
  std::string withheld(std::string const& evidence, bool is_check = true) {
    return detail::join(detail::withheld_outside(layout(), settings, expand(evidence), is_check), "\n");
  }

  static constexpr auto const* scratch = ".local/state/remit/scratch";
  scratch_repository repo{{"a.txt", "a\n"}};
  sandbox_settings settings;
  std::vector<fs::path> links;

private:
  detail::sandbox_layout layout() {
    std::array const closed{at(scratch).parent_path(), at("tools/closed")};
    if (!plan_) plan_ = detail::find_toolchains(settings, repo.path(), links, closed);
    return {repo.path(), at(scratch), {}, plan_};
  }

  char** users_variables_ = ::environ;
  std::array<char*, 1> no_variables_{};
  std::shared_ptr<detail::toolchain_plan const> plan_;
};

TEST_CASE("a sandbox shows the installations that PATH leads to, through links too", "[sandbox]") {
  machine m(each_sandbox());
  m.install("sdk/bin/one", "cat @/home/sdk/lib/data @/home/sdk/share/data");
  m.install("@/versions/20/bin/two", "cat @/versions/20/lib/data");
  m.link("aliases/default", "../../versions/20");
  m.link("@/run/shell", "@/home/aliases/default");
  m.install("apps/three/bin/three", "@/home/apps/three/bin/python; cat @/home/apps/three/pyvenv.cfg");
  m.link(".local/bin/three", "../../apps/three/bin/three");
  m.install("pythons/3/bin/python", "cat @/home/pythons/3/lib/data");
  m.link("apps/three/bin/python", "@/home/pythons/3/bin/python");
  m.install("global/node_modules/four/cli", "cat @/home/global/node_modules/other/data");
  m.link(".local/bin/four", "@/home/global/node_modules/four/cli");
  m.write({{"sdk/lib/data", "1"},
           {"sdk/share/data", "2"},
           {"@/versions/20/lib/data", "3"},
           {"pythons/3/lib/data", "4"},
           {"apps/three/pyvenv.cfg", "5"},
           {"global/node_modules/other/data", "6"},
           {".local/share/x", ""}});
  m.put_on_path("@/home/sdk/bin/:@/run/shell/bin:@/home/.local/share/../bin");
  CHECK(m.run("one; two; three; four") == "123456");
}

TEST_CASE("PATH never opens the home, a private folder or another project", "[sandbox]") {
  machine m(each_sandbox());
  for (auto const* const program : {"direct", "bin/a", ".local/bin/b", "project/bin/c", "other/scripts/d",
                                    "plain/bin/e", "top/f", ".ssh/bin/g"})
    m.install(program, "printf ran.");
  m.link("bin/d", "../other/scripts/d");
  m.link("bin/linked", "../direct");
  m.link("bin/notes", "../notes");
  m.link("plain/lib", "../Documents/letters");
  m.write({{"project/.git/HEAD", ""}, {"other/Cargo.toml", ""}, {"top/package.json", ""}});
  std::string script = "a; b; c; d; e; f; linked; direct; exec 2>/dev/null; g; cat";
  for (std::string const name :
       {"notes", "lib/x", "@/beside", ".ssh/config", ".config/x/y", ".local/share/x/y", ".local/state/x",
        ".cache/browser/x", "project/lib/x", "other/scripts/x", "other/lib/x", "plain/x", "top/x",
        "Documents/letters/x", "tools/closed/x"}) {
    m.write({{name, "CANARY"}});
    script += ' ' + m.at(name).string() + " ~/" + name;
  }
  m.put_on_path("@/home:@/:/:@/home/bin:@/home/.local/bin:@/home/project/bin:@/home/plain/bin:@/home/top:"
                "@/home/.ssh/bin:@/home/.config:@/home/.local");
  m.settings.toolchains.insert(m.settings.toolchains.end(), {".", "..", ".config", ".ssh", "tools"});
  m.set("JAVA_HOME", "@/home");
  m.set("XDG_CACHE_HOME", "@/home/.cache");
  CHECK(m.run(script) == repeated("ran.", 8));
}

TEST_CASE("of the links in the checkout, only the user's own links to programs are followed", "[sandbox]") {
  machine m(each_sandbox());
  for (std::string const name : {"good", "a", "b", "c", "d"}) {
    m.install(name + "/bin/tool", "cat @/home/" + name + "/lib/data");
    m.write({{name + "/lib/data", name == "good" ? "SHOWN" : "CANARY"}});
  }
  m.link("@/repo/.venv/bin/python", "@/home/good/bin/tool");
  m.link("@/repo/bin/tool", "@/home/a/bin/tool");
  m.link("@/repo/folder", "@/home/b/bin");
  m.link("@/repo/agents", "@/home/c/bin/tool");
  m.link("@/repo/.venv/bin/through", "../../agents");
  m.link("bin/through", "@/repo/agents");
  m.link("@/repo/data", "@/home/d/lib/data");
  m.links = {m.at("@/repo/.venv/bin/python"), m.at("@/repo/.venv/bin/through"), m.at("@/repo/data")};
  m.put_on_path("@/repo/bin:@/repo/folder:@/home/bin:" + fs::relative(m.at("d/bin")).string());
  CHECK(m.run("@/home/good/bin/tool; for x in a b c d; do cat @/home/$x/lib/data; done 2>/dev/null") ==
        "SHOWN");
}

TEST_CASE("a toolchain's settings are shown unless they hold a credential", "[sandbox]") {
  machine m(each_sandbox());
  bool const has_login = GENERATE(false, true);
  std::string const name = has_login ? "password" : "colour";
  m.write({{".rustup/settings.toml", "default_toolchain = \"stable\"\n"},
           {".cargo/credentials.toml", "CANARY"},
           {".m2/settings-security.xml", "<master>CANARY</master>"},
           {".pyenv/versions/3/pip.conf", "CANARY"},
           {".pyenv/versions/3/lib", "LIBRARY\n"},
           {".local/share/uv/credentials/store", "CANARY"},
           {"dotfiles/config.toml", name + " = \"maroon\"\n"},
           {".m2/settings.xml", '<' + name + ">maroon</" + name + ">\n"},
           {".gradle/init.d/a.gradle", name + " = 'maroon'\n"},
           {".gradle/gradle.properties", name + "=maroon\n"}});
  m.link(".cargo/config.toml", "../dotfiles/config.toml");
  auto const output = m.run(
      "for top in ~ @/home; do cd $top; cat .rustup/* .cargo/credentials.toml "
      ".cargo/config.toml .pyenv/versions/3/lib .pyenv/versions/3/pip.conf "
      ".local/share/uv/credentials/store .m2/settings.xml .m2/settings-security.xml .gradle/init.d/a.gradle "
      ".gradle/gradle.properties; done");
  CHECK_THAT(output, has("stable") && has("LIBRARY") && !has("CANARY"));
  CHECK(std::ranges::count_if(lines_in(output), [](auto const& line) {
          return line.find("maroon") != std::string::npos;
        }) == (has_login ? 0 : 8));
}

TEST_CASE("a cache can be read and written, and the user's copy stays as it was", "[sandbox]") {
  machine m(each_sandbox());
  std::string const cargo = GENERATE("@/home/.cargo", "@/elsewhere");
  m.set("CARGO_HOME", cargo);
  file_map const files{{cargo + "/registry/cache/index/a.crate", "1"},
                       {cargo + "/.package-cache", ""},
                       {".m2/repository/org/x/1/x.jar", "2"},
                       {".cache/pip/http/x", "3"},
                       {".rustup/settings.toml", "4"}};
  m.write(files);
  CHECK(
      m.run("cat $CARGO_HOME/registry/cache/index/a.crate ~/.m2/repository/org/x/1/x.jar ~/.cache/pip/http/x "
            "~/.rustup/settings.toml; mkdir -p ~/.npm ~/.gradle ~/.cache/new ~/.rustup/tmp; "
            "for x in $CARGO_HOME/.package-cache $CARGO_HOME/registry/new ~/.m2/repository/org/new "
            "~/.cache/new/x; do printf 5 >$x; done") == "1234");
  CHECK(m.run("cat $CARGO_HOME/.package-cache $CARGO_HOME/registry/new ~/.m2/repository/org/new "
              "~/.cache/new/x") == "5555");
  m.run("echo x >~/.m2/repository/org/x/1/x.jar; rm -rf ~/.cache/pip/http/ $CARGO_HOME/registry");
  for (auto const& [name, text] : files)
    CHECK(m.repo.read(m.at(name).lexically_relative(m.repo.path())) == text);
  for (auto const* const name : {".npm", ".cache/new", ".rustup/tmp", ".m2/repository/org/new"})
    CHECK_FALSE(fs::exists(m.at(name)));
}

TEST_CASE("no link that a command leaves in its home is followed for the next one", "[sandbox]") {
  machine m(each_sandbox());
  m.write({{".cache/pip/x", "1"}, {".gradle/gradle.properties", "2"}, {"@/victim/kept", ""}});
  m.run("mv ~/.cache ~/a; mv ~/.gradle ~/b; ln -s @/victim ~/.cache; mkdir ~/.gradle; "
        "ln -s @/victim/made ~/.gradle/gradle.properties; chmod 0 ~/.gradle");
  CHECK(m.run("cat ~/.cache/pip/x ~/.gradle/gradle.properties") == "12");
  CHECK(std::distance(fs::directory_iterator(m.at("@/victim")), {}) == 1);
}

TEST_CASE("toolchains' variables are passed on with what they name, and a home may be behind a link",
          "[sandbox]") {
  machine m(each_sandbox());
  m.link("@/alias", "home");
  m.write({{"jdk/release", "1"}, {"certs/ca.pem", "-----BEGIN CERTIFICATE-----\n"}, {"@/rust/x", "2"}});
  m.set("HOME", "@/alias");
  m.set("JAVA_HOME", "@/alias/jdk");
  m.set("RUSTUP_HOME", "@/rust");
  m.set("SSL_CERT_FILE", "@/alias/certs/ca.pem");
  m.set("OTHER_HOME", "CANARY");
  CHECK(m.run("cat $JAVA_HOME/release $RUSTUP_HOME/x $SSL_CERT_FILE; touch ~/x; printf %s $OTHER_HOME") ==
        "12-----BEGIN CERTIFICATE-----\n");
}

TEST_CASE("a failure is told what was withheld, and which option gives it", "[sandbox]") {
  machine m(each_sandbox());
  m.install("sdk/bin/tool", "");
  m.write({{"data/x", ""}, {".cargo/credentials.toml", "CANARY"}, {".cargo/env", ""}, {".netrc", "CANARY"}});
  m.write({{".ssh/config", ""}, {".cache/own/x", ""}});
  m.set("DATABASE_URL", "CANARY");
  m.set("DEBUG", "1");
  m.run("mkdir -p ~/.cache/own");

  CHECK_THAT(m.withheld("sh: @/home/sdk/bin/tool: not found"), has(m.expand("--toolchain @/home/sdk")));
  for (std::string const home : {"~", "$HOME", "${HOME}"})
    CHECK_THAT(m.withheld("no '" + home + "/data'."), has(m.expand("--toolchain @/home/data")));
  CHECK_THAT(m.withheld("cargo: no token found"), has("credentials.toml, which holds a credential"));
  CHECK_THAT(m.withheld("cat ~/.netrc"), has("holds a credential") && !has("--toolchain"));
  CHECK_THAT(m.withheld("KeyError: 'DATABASE_URL'"), has("--check-env DATABASE_URL") && !has("CANARY"));
  CHECK_THAT(m.withheld("DATABASE_URL is unset", false), has("never") && !has("--check-env"));
  CHECK_THAT(m.withheld("Could not resolve host: x"), has("--check-network"));
  CHECK_THAT(m.withheld("Could not resolve host: x", false), has("never") && !has("--check-network"));

  m.settings.network = true;
  m.settings.environment = {"DATABASE_URL"};
  CHECK(m.withheld("cargo test DEBUG $PATH NOT_SET DATABASE_URL Could not resolve host /usr/bin/env /tmp / "
                   "/dev/null @/repo/a.txt @/home ~/missing ~/.cargo/env ~/.ssh/config ~/.cache/own")
            .empty());
}

TEST_CASE("a check runs a venv's Python, and its failure names what it lacked", "[sandbox]") {
  struct checker
      : policy<role::lead, authority<cap::read, cap::execute>, isolation::checkout, approval::ask> {};
  world w{{".gitignore", ".venv/\n"}};
  w.repo.write({{"../python/bin/python", "#!/bin/sh\necho RAN\n"}, {"../data/x", ""}, {".venv/bin/x", ""}});
  fs::permissions(w.repo.beside("python/bin/python"), fs::perms::owner_all);
  fs::create_symlink(w.repo.beside("python/bin/python"), w.repo.path() / ".venv/bin/python");
  w.options.sandbox.kind = each_sandbox();
  w.options.checks = {{"t", ".venv/bin/python; ls " + w.repo.beside("data").string()}};
  w.run(agent<checker>(tools::reading), {{"root", {call("run_check", {{"name", "t"}}), "over"}}});
  CHECK_THAT(w.model->tool_results().at(0),
             has("RAN") && has("--toolchain " + w.repo.beside("data").string()));
}

} // namespace
} // namespace toolchain_tests
