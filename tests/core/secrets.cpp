#include "support/world.hpp"

#include <remit/core/detail/secret_values.hpp>

namespace {

/// Returns made-up text that looks like a token. It is put together here, so that no scanner takes this file
/// for a leak.
std::string random_text(std::size_t size) { return repeated("q7Zr2Kd9Wm", 20).substr(0, size); }

bool is_secret_file(std::string const& path, std::string const& bytes) {
  return detail::classify_file(path) == detail::file_class::secret || detail::holds_credential(path, bytes) ||
         detail::holds_private_key(bytes);
}

std::string pem_block(std::string const& title) {
  return "-----BEGIN " + title + "-----\n" + random_text(64) + "\n-----END " + title + "-----\n";
}

} // namespace

TEST_CASE("the credential files of common tools are secret") {
  auto const key = random_text(32);
  file_map const files{{".npmrc", "//host/:_authToken=" + key},
                       {"web/.npmrc.bak", "_password=hunter"},
                       {".yarnrc.yml", "npmAuthIdent: me:hunter"},
                       {".aws/credentials", ""},
                       {"home/.docker/config.json", R"({"auths": {"host": {"auth": "bWU6aHVudGVy"}}})"},
                       {"deploy/prod-kubeconfig", "users:\n- user:\n    client-key-data: " + key},
                       {".kube/config", "token: " + key},
                       {"prod.auto.tfvars", "db_password = \"open sesame\""},
                       {"terraform.tfstate.backup", "{}"},
                       {"terraform.tfstate.17.backup", "{}"},
                       {".bundle/config", "BUNDLE_GEMS__HOST__COM: \"me:hunter\""},
                       {"auth.json", R"({"github-oauth": {"host": ")" + key + "\"}}"},
                       {"pip.conf", "index-url = https://me:hunter@host/simple"},
                       {".m2/settings.xml", "<server><password>hunter</password></server>"},
                       {"NuGet.Config", R"(<add key="ClearTextPassword" value="hunter" />)"},
                       {"gradle.properties", "signingPassword=hunter"},
                       {".s3cfg", "secret_key = " + key},
                       {".my.cnf", "[client]\npassword=hunter"},
                       {"rclone.conf", "pass = " + key},
                       {".config/gh/hosts.yml", "host:\n  oauth_token: " + key},
                       {".sentryclirc", "[auth]\ntoken=" + key},
                       {"wp-config.php", "define( 'DB_PASSWORD', 'hunter' );"},
                       {"secrets.h", "#define WIFI_PASS \"hunter\""},
                       {"config/database.yml", "production:\n  password: hunter\n"},
                       {".streamlit/secrets.toml", "key = \"short\""},
                       {"service-account-prod.json", dump_json({{"private_key_id", key}})},
                       {"local.settings.json", R"({"Storage": "AccountName=a;AccountKey=)" + key + "\"}"},
                       {".mcp.json", R"({"headers": {"Authorization": "Bearer )" + key + "\"}}"},
                       {"a/.mcp.json", R"({"args": ["--api-key", "hunter"]})"},
                       {".env.production.local", ""},
                       {".dev.vars.staging", ""},
                       {".env.example.local", "API_TOKEN=" + key},
                       {"config/master.key", "0123456789abcdef\n"},
                       {"binary.key", "\x30\x82\x04 \x01"},
                       {"both.pem", pem_block("CERTIFICATE") + pem_block("OpenVPN Static key V1")}};
  for (auto const& [path, bytes] : files) {
    CAPTURE(path);
    CHECK(is_secret_file(path, bytes));
  }
}

TEST_CASE("where a name is ambiguous, harmless content is not secret") {
  file_map const files{
      {"ca.pem", "# Serial: " + random_text(30) + '\n' + pem_block("CERTIFICATE")},
      {"jwt.key", pem_block("RSA PUBLIC KEY")},
      {"i18n/de.key", "bye=Servus\n"},
      {"locales/de/auth.json", R"({"password": "Passwort"})"},
      {".env.d.ts", "interface Env { API_TOKEN: string; SECRET: Buffer }"},
      {".env.sample.local", "TOKEN=\nPASSWORD=changeme\n"},
      {".npmrc", "always-auth=true\n//host/:_authToken=${NPM_TOKEN}\nregistry=https://host:8080/@scope\n"},
      {"config/database.yml", "password: <%= ENV['PASSWORD'] %>\ntest:\n  password: postgres\n#password:\n"},
      {"settings.xml", "<password>${env.PASSWORD}</password>\n<id>central</id>"},
      {"gradle.properties", "org.gradle.jvmargs=-Xmx2g\ntokenFile=a.txt\n"},
      {".mcp.json", R"({"env": {"TOKEN": "${TOKEN}", "MAX_TOKENS": "4096"}})"},
      {"secrets.py", "token = make_token(size)\nTOKEN_FIELD = 'access_token'\npassword = given\n"},
      {"lib/secrets.py", "__all__ = ['new_token', 'compare']\n"},
      {"docs/secrets.md", "password: hunter"},
      {"credentials.json", "{}"},
      {"pem.go", "const title = \"-----BEGIN PRIVATE"
                 " KEY-----\"\n// Comment: what comes first\n"}};
  for (auto const& [path, bytes] : files) {
    CAPTURE(path);
    CHECK_FALSE(is_secret_file(path, bytes));
  }
}

TEST_CASE("a token with a well-known prefix is redacted at any position in a text") {
  detail::secret_values const keys;
  for (auto const& token :
       {"ghp_" + random_text(36), "glpat-" + random_text(20), "sk-" + random_text(48),
        "sk-ant-api03-" + random_text(90), "AKIA" + repeated("Q7ZR", 4), "AIza" + random_text(35),
        "xoxb-1234-5678-" + random_text(24), "sk_live_" + random_text(24), "hf_" + random_text(34),
        "npm_" + random_text(36), "pypi-" + random_text(80)})
    for (std::string const before : {"", "key=", "\"a\\n", "%3D", "\x1B[31m", "${A:-"})
      for (std::size_t margin = 0; margin < 21; ++margin) {
        auto const start = repeated(" ", margin) + before;
        REQUIRE(keys.redact(detail::cat(start, token, ". ", token)) == start + "[key]. [key]");
      }
}

TEST_CASE("placeholders and long names are not tokens") {
  for (auto const& text :
       {"ghp_" + repeated("x", 36), "ghp_" + random_text(10), "AKIA" + repeated("Q7Z", 3) + "EXAMPLE",
        "task-" + random_text(48), "sk-ant-" + repeated("long-name-", 4) + "2",
        "hf_hub_download_with_a_progress_bar_v2_" + random_text(8)}) {
    CAPTURE(text);
    CHECK_FALSE(detail::secret_values().occur_in(text));
  }
}

TEST_CASE("a variable is secret if its name says so and its value could be one") {
  using detail::secrets_of_variable;
  auto const key = random_text(20);
  for (std::string const name : {"OPENAI_API_KEY", "GITHUB_TOKEN", "AWS_SECRET_ACCESS_KEY", "PGPASSWORD",
                                 "DB_PASS", "SECRET_KEY_BASE", "npm_config__authToken", "TOKEN_2"})
    CHECK(secrets_of_variable(detail::cat(name, '=', key)) == strings{key});
  for (std::string const name : {"MAX_TOKENS", "TOKENIZERS_CACHE", "PWD", "TOKEN_FILE", "SECRET_PATH",
                                 "GPG_KEY", "SSH_AUTH_SOCK", "GIT_AUTHOR_NAME"})
    CHECK(secrets_of_variable(detail::cat(name, '=', key)).empty());
  CHECK(secrets_of_variable("DB_PASSWORD=hunter22") == strings{"hunter22"});
  CHECK(secrets_of_variable("DATABASE_URL=postgres://me:hunter22@host/db") == strings{"hunter22"});
  scratch_repository const place;
  for (auto const& entry :
       strings{"DB_PASSWORD=postgres", "DATABASE_URL=postgres://postgres:postgres@host/db",
               "A_TOKEN=short123", "A_SECRET=" + place.path().string()})
    CHECK(secrets_of_variable(entry).empty());
}

TEST_CASE("a secret that has another one in it is redacted whole") {
  CHECK(detail::secret_values({"inner", "an-inner-one"}).redact("an-inner-one") == "[key]");
}
