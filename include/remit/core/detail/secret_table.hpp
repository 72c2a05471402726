#pragma once

#include <array>
#include <cstddef>
#include <string_view>

/// These tables hold every name that marks a secret. A list is lower-case words, separated by spaces.
namespace remit::detail::secret_table {

// A file pattern is a glob for the end of a path. A final `.*` stands for each of `data_extensions`.

inline constexpr std::string_view secret_folders = ".env .ssh .gnupg .password-store";

inline constexpr std::string_view secret_files =
    "id_rsa id_dsa id_ecdsa id_ecdsa_sk id_ed25519 id_ed25519_sk *.p12 *.pfx *.ppk *.jks *.keystore *.kdbx "
    "*.keytab *.netrc _netrc .authinfo *.pgpass pgpass.conf .mylogin.cnf *.pypirc *.git-credentials .htpasswd "
    ".htdigest .dockercfg .dockerconfigjson .vault-token .vault_pass .vault_pass.txt .vault-pass .vault_password "
    ".vault-password .dev.vars .secrets *.tfstate *.tfstate.*.backup credentials.tfrc.json .aws/credentials "
    ".gem/credentials .cargo/credentials .cargo/credentials.toml .passwd-s3fs .smbcredentials .erlang.cookie "
    "gcloud/credentials.db gcloud/access_tokens.db .azure/accesstokens.json msal_token_cache.json "
    "huggingface/token huggingface/stored_tokens *.publishsettings .msmtprc .esmtprc .fetchmailrc "
    ".bash_history .zsh_history fish_history .psql_history .mysql_history .python_history .node_repl_history";

inline constexpr std::string_view stores =
    "*.key *.pem *.p8 *.secret *.secrets *.token credentials .credentials credentials.* .credentials.* "
    "*-credentials.json *_credentials.json secrets.* .secrets.* *.secrets.* secret.* client_secret*.json "
    "service-account*.json service_account*.json serviceaccount*.json *-service-account.json "
    "*-adminsdk-*.json auth.json auth.toml token.json token.txt oauth_creds.json kaggle.json htpasswd "
    ".aws/*/cache/*.json secrets/*.txt";

inline constexpr std::string_view settings_files =
    // Package managers and build tools
    ".npmrc npmrc .yarnrc .yarnrc.yml .pnpmrc bunfig.toml .bunfig.toml .bundle/config .gemrc pip.conf pip.ini "
    "uv.toml .condarc settings.xml settings-security.xml nuget.config gradle.properties local.properties "
    "key.properties keystore.properties signing.properties .cargo/config .cargo/config.toml .hex/hex.config "
    ".renviron .gitconfig .hgrc .curlrc .wgetrc "
    // Clouds, clusters and deployment
    ".aws/config .s3cfg .boto rclone.conf .rclone.conf .mc/config.json .docker/config.json .kube/config "
    "kubeconfig kubeconfig.* kubeconfig-*.* *.kubeconfig *-kubeconfig *-kubeconfig.* talosconfig "
    "clouds.yaml doctl/config.yaml .fly/config.yml .netlify/config.json .databrickscfg .snowsql/config "
    "connections.toml .terraformrc terraform.rc *.tfvars *.tfvars.json *.pkrvars.hcl *.ovpn *.pubxml "
    "sftp.json sftp-config.json .ftpconfig admin.conf super-admin.conf k3s.yaml rke2.yaml *-secret.* "
    "*-secrets.* *_secrets.* secrets/*.* .oci/config .wrangler/config/*.toml wg*.conf wireguard/*.conf "
    "*.nmconnection .clasprc.json .dvc/config.local "
    // Databases and applications
    ".my.cnf my.cnf .pg_service.conf .odbc.ini database.yml profiles.yml local.settings.json "
    "appsettings.json appsettings.*.json wp-config.php local_settings.py secrets.py secrets.h "
    "arduino_secrets.h .flaskenv env.local env.production application-prod*.* application-local.* .mbsyncrc "
    ".muttrc "
    // Developers' services, and agents
    "gh/hosts.yml .config/hub glab-cli/config.yml github-copilot/*.json .sentryclirc sentry.properties "
    ".wakatime.cfg ngrok.yml .mcp.json mcp.json mcp_config.json claude_desktop_config.json .claude.json "
    "settings.local.json .codex/config.toml .aider.conf.yml *.env.json *.postman_environment.json";

inline constexpr std::string_view shared_files =
    "application.* application-*.* .claude/settings.json .gemini/settings.json .vscode/settings.json "
    ".zed/settings.json opencode.json opencode.jsonc .continue/config.*";
/// These files are shared too, although they are named like stores.
inline constexpr std::string_view translation_files =
    "en.key de.key es.key fr.key it.key ja.key ko.key nl.key pl.key pt.key ru.key sv.key zh.key";

inline constexpr std::string_view data_extensions =
    "json yml yaml toml ini cfg conf properties xml plist txt csv";
inline constexpr std::string_view code_extensions = "js cjs mjs ts mts py php rb h";
/// A copy with one of these endings is judged as its original is.
inline constexpr std::string_view copy_extensions = "bak backup old orig save local";
/// These words mark a `.env` file as a sample. Words have no digits: `j` stands for `.j2`.
inline constexpr std::string_view sample_words = "example sample template tmpl tpl j dist";
/// These words, like `code_extensions`, mark a `.env` file whose content decides, as in `.env.defaults`.
inline constexpr std::string_view settings_words = "md schema defaults go version versions";
/// The files in these folders hold the words of a login form, and not a login.
inline constexpr std::string_view translation_folders = "i18n l10n locale locales translations";
/// These folders have other uses too, so only their JSON files count as translations.
inline constexpr std::string_view json_translation_folders = "lang langs messages";

// The name of a variable or a setting is judged by its words: `npmAuthToken` has npm, auth and token.

/// A word that ends in one of these names a password, or a token.
inline constexpr std::string_view password_words = "password passwd passphrase secret";
inline constexpr std::string_view token_words = "token apikey accesskey secretkey";
/// These words count only at the end of a name.
inline constexpr std::string_view last_password_words = "pass pwd phrase";
inline constexpr std::string_view last_token_words = "auth authorization ident credential credentials pat";
/// A `key` is a credential after one of these words.
inline constexpr std::string_view key_qualifiers =
    "access account admin api app auth client encryption license master private signing";
/// A name that ends in one of these words may hold a credential, unless it has one of `public_words`.
inline constexpr std::string_view ambiguous_words = "key keys tokens secrets passwords webhook";
inline constexpr std::string_view public_words = "public pub publishable gpg cache";
/// A name that ends in one of these words says something about a credential, and does not hold it.
inline constexpr std::string_view describing_words =
    "alias arn cmd command count dir enabled endpoint env expiration expires expiry file header helper id "
    "length lifetime limit manager method mode name names path policy prefix provider ref required scope "
    "source store timeout ttl type uri url user username var version days hours minutes seconds size";

/// These values, and those that have one of `placeholder_parts` in them, are nobody's secret.
inline constexpr std::string_view placeholder_values =
    "true false yes no on off null nil none 0 1 ~ ... string admin 1234567890 mypass mypassword mysql pass "
    "password postgres root secret test todo token";
inline constexpr std::string_view placeholder_parts =
    "example xxxxx ***** your_ your- _here placeholder redacted dummy changeme change-me change_me no-key";

/// A PEM block whose title has one of these in it is public.
inline constexpr std::string_view public_pem_words = "certificate public crl parameters pkcs7";

/// Says which characters may follow a token's prefix.
enum class alphabet { upper_case, alphanumeric, url_safe };

struct token_format {
  std::string_view prefixes; ///< Unlike the other lists, this one has both cases.
  alphabet letters;
  std::size_t least; ///< The length after the prefix.
  std::size_t most = 4096;
};

inline constexpr std::size_t shortest_token = 20;

inline constexpr auto token_formats = std::to_array<token_format>({
    {"ghp_ gho_ ghu_ ghs_ ghr_", alphabet::alphanumeric, 30}, // GitHub
    {"github_pat_", alphabet::url_safe, 36},                  // GitHub
    {"glpat- gldt- glrt- glptt-", alphabet::url_safe, 20},    // GitLab
    {"sk-proj- sk-svcacct- sk-admin- sk-ant- sk-or-", alphabet::url_safe,
     30},                                                            // OpenAI, Anthropic, OpenRouter
    {"sk- gsk_ xai- pplx- r8_", alphabet::alphanumeric, 32},         // Other providers of models
    {"hf_", alphabet::alphanumeric, 30},                             // Hugging Face
    {"AKIA ASIA", alphabet::upper_case, 16, 16},                     // AWS
    {"AIza", alphabet::url_safe, 35, 40},                            // Google
    {"GOCSPX- ya29.", alphabet::url_safe, 28},                       // Google
    {"xoxb- xoxp- xoxa- xoxr- xoxs- xapp-", alphabet::url_safe, 24}, // Slack
    {"sk_live_ rk_live_ sk_test_ rk_test_ whsec_", alphabet::alphanumeric, 24}, // Stripe
    {"npm_", alphabet::alphanumeric, 36},                                       // npm
    {"pypi-", alphabet::url_safe, 50},                                          // PyPI
    {"rubygems_ dop_v1_ doo_v1_ sbp_", alphabet::alphanumeric, 40}, // RubyGems, DigitalOcean, Supabase
    {"shpat_ shpss_ lin_api_ ntn_", alphabet::alphanumeric, 32},    // Shopify, Linear, Notion
    {"dckr_pat_ hvs. tskey- glsa_", alphabet::url_safe, 24},        // Docker, Vault, Tailscale, Grafana
    {"sntrys_ sntryu_ PMAK- ATATT3", alphabet::url_safe, 40},       // Sentry, Postman, Atlassian
    {"SG.", alphabet::url_safe, 60, 70},                            // SendGrid
    {"AGE-SECRET-KEY-1", alphabet::upper_case, 58, 58},             // age
});

} // namespace remit::detail::secret_table
