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
                       {".flaskenv", "MAIL_PASSWORD=hunter"},
                       {".env.sample", "API_TOKEN=" + key},
                       {"res/application.yaml", "client-secret: " + key},
                       {"application-production.properties", "db.password=hunter"},
                       {"etc/rke2.yaml", "token: " + key},
                       {"base/mail-secret.yml", "kind: Secret\nstringData:\n  password: hunter"},
                       {"secrets.yml", "kind: ExternalSecret\n---\nkind: Secret\npassword: hunter"},
                       {"deploy/secrets/smtp", "hunter\n"},
                       {"secrets/root.txt", "hunter\n"},
                       {".oci/config", "pass_phrase=hunter"},
                       {".curlrc", "proxy-user = me:hunter"},
                       {".fetchmailrc", "poll host password hunter"},
                       {".zsh_history", ""},
                       {"wg-home.conf", "PrivateKey = " + key},
                       {".gemini/settings.json", dump_json({{"apiKey", key}})},
                       {"it.key", key},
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
      {"nl.key", "password=Wachtwoord\n"},
      {"config/locales/secrets.yml", "password: Wachtwoord\n"},
      {".env.example", "DB_PASSWORD=supersecret1\nURL=mysql://me:hunter@db\n"},
      {".env.j2", "PASSWORD={{ password }}\n"},
      {".env.defaults", "WORKERS=4\n"},
      {"versions.env", "RUBY=3.3\n"},
      {"web/.env.d.ts", "type Env = { SECRET: 'on' | 'none' }"},
      {"application.properties", "spring.datasource.password=sa\n"},
      {".claude/settings.json", R"json({"allow": ["Bash(gh secret:*)"]})json"},
      {"mail-secret.yaml", "kind: ExternalSecret\nsecretKey: mail\n"},
      {"appsettings.json", R"({"MaxToken": 512, "PasswordExpiryDays": 90})"},
      {"secrets/Makefile", "all:\n\tgo build\n"},
      {".curlrc", "--silent\n"},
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
    for (std::string const before :
         {"", "key=", "\"a\\n", "%3D", "\x1B[31m", "${A:-", "old_", "v2.", "a-b-", "--", "-p", "..."})
      for (std::size_t margin = 0; margin < 21; ++margin) {
        auto const start = repeated(" ", margin) + before;
        REQUIRE(keys.redact(detail::cat(start, token, ". ", token)) == start + "[key]. [key]");
      }
}

TEST_CASE("placeholders and long names are not tokens") {
  for (auto const& text : {"ghp_" + repeated("x", 36), "ghp_" + random_text(10),
                           "AKIA" + repeated("Q7Z", 3) + "EXAMPLE", "task-" + random_text(48),
                           "hf_" + repeated("Pretrained", 4), "sk-ant-" + repeated("long-name-", 4) + "2",
                           "hf_hub_download_with_a_progress_bar_v2_" + random_text(8)}) {
    CAPTURE(text);
    CHECK_FALSE(detail::secret_values().occur_in(text));
  }
}

TEST_CASE("a variable is secret if its name says so") {
  auto const key = random_text(20);
  for (std::string const name :
       {"OPENAI_API_KEY", "GITHUB_TOKEN", "AWS_SECRET_ACCESS_KEY", "PGPASSWORD", "DB_PASS", "SECRET_KEY_BASE",
        "npm_config__authToken", "TOKEN_2", "BOT_TOKENS", "JWT_SECRETS", "ROLE_SECRET_ID", "MAILGUN_KEY",
        "CHAT_WEBHOOK_URL"})
    CHECK(detail::secrets_of_variable(detail::cat(name, '=', key)) == strings{key});
  for (std::string const name : {"TOKENIZERS_CACHE", "PWD", "TOKEN_FILE", "SECRET_PATH", "GPG_KEY",
                                 "SIGNER_PUBLIC_KEY", "SSH_AUTH_SOCK", "GIT_AUTHOR_NAME"})
    CHECK(detail::secrets_of_variable(detail::cat(name, '=', key)).empty());
  CHECK(detail::secrets_of_variable("DATABASE_URL=postgres://me:hunter22@host/db") == strings{"hunter22"});
  CHECK(detail::secrets_of_variable("BOT_TOKENS=a," + key) == strings{"a," + key, key});
}

TEST_CASE("a variable's value is secret unless ordinary files could have it by chance") {
  for (std::string const name : {"A_PASSWORD=", "A_TOKEN="})
    for (std::string const value : {"hunter22", "open sesame", "Blue-Moon!", "purplemonkeydishwasher",
                                    "purple-monkey-dishwasher", "407719352286", "qZrKdWmx"})
      CHECK(detail::secrets_of_variable(name + value) == strings{value});
  scratch_repository const place;
  for (auto const& entry :
       strings{"DB_PASSWORD=postgres", "DATABASE_URL=postgres://postgres:postgres@host/db", "A_TOKEN=abc123",
               "A_SECRET=Development", "A_API_KEY=not-needed", "A_API_KEY=sk-no-key-required",
               "A_PASSWORD=12345678", "MAX_TOKENS=4096", "SORT_KEY=last_modified_time",
               "A_SECRET=" + place.path().string()}) {
    CAPTURE(entry);
    CHECK(detail::secrets_of_variable(entry).empty());
  }
}

TEST_CASE("a private key is redacted whole, with text before its lines or with its end cut off") {
  auto const title = std::string("EC PRIVATE") + " KEY-----\n";
  auto const begin = "a:-----BEGIN " + title + "a:";
  auto const whole = begin + random_text(64) + "\na:Zr2K==\na:-----END " + title;
  CHECK(detail::redact_private_keys(whole + whole) == repeated(begin + "[key]-----END " + title, 2));
  CHECK(detail::redact_private_keys(begin + random_text(64) + "\n2 failed") == begin + "[key]\n2 failed");
  for (auto const& text : {begin + "expected\n", pem_block("CERTIFICATE")})
    CHECK(detail::redact_private_keys(text) == text);
}

TEST_CASE("a secret that has another one in it is redacted whole") {
  CHECK(detail::secret_values({"inner", "an-inner-one"}).redact("an-inner-one") == "[key]");
}
