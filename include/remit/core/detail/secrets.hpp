#pragma once

#include <remit/core/config.hpp>

#include <string>
#include <string_view>
#include <vector>

/// These rules recognise secrets, for tools, checks, logs and workers alike. The names that they look for are
/// all in `secret_table.hpp`.
namespace remit::detail {

/// Says which secret was found in a file's content.
enum class secret_kind : char {
  unknown, ///< Nobody has looked yet.
  none,
  private_key,
  token,      ///< A token with a well-known issuer's prefix.
  value,      ///< The value of a secret variable, or one of `run_options::secrets`.
  credential, ///< A password or a key, in a file where a tool keeps them.
};

/// Says what a file's name tells about its content.
enum class file_class {
  ordinary,
  shared,   ///< The file is usually committed, so it is secret only if a credential in it looks random.
  settings, ///< The file is secret if it assigns a literal to a credential, or has a URL with a password.
  store,    ///< The file is secret unless it has only public PEM blocks, or ordinary text.
  secret,   ///< The file is secret whatever it holds.
};

REMIT_DECL file_class classify_file(std::string_view path);

/// Returns whether the content shows that a file of the class `shared`, `settings` or `store` is secret.
REMIT_DECL bool holds_credential(std::string_view path, std::string_view bytes);

/// Returns whether there is a private key in `bytes`, as opposed to a mention of one.
REMIT_DECL bool holds_private_key(std::string_view bytes);

/// Replaces the body of each private key with `[key]`, even if a program has put text before each line.
REMIT_DECL std::string redact_private_keys(std::string_view text);

/// Returns the first token in `text` that has a well-known issuer's prefix, or an empty view.
REMIT_DECL std::string_view find_token(std::string_view text);

/// Returns the secrets in an entry of the environment, `NAME=value`: its value, or the passwords of its URLs.
REMIT_DECL std::vector<std::string> secrets_of_variable(std::string_view entry);

} // namespace remit::detail

#ifndef REMIT_SEPARATE_COMPILATION
#include <remit/core/impl/secret_files.ipp>
#include <remit/core/impl/secret_texts.ipp>
#endif
