#pragma once

#include <remit/policy/because.hpp>
#include <remit/tool/codec.hpp>
#include <remit/tool/handles.hpp>

#include <string>
#include <string_view>
#include <type_traits>

/// Reads a tool's authority and arguments from its parameter list.
namespace remit::detail {

struct no_arguments {
  BOOST_HANA_DEFINE_STRUCT(no_arguments);
};

/// Says how one parameter of a tool is filled, and what authority that needs. The primary template matches
/// the types that a tool cannot take.
template <class Parameter>
struct parameter {
  static constexpr bool known = false;
  using needs = authority<>;
};

template <class... Caps>
struct known_parameter {
  static constexpr bool known = true;
  using needs = authority<Caps...>;
};

template <class Handle, class... Caps>
struct handle_parameter : known_parameter<Caps...> {
  static Handle make(invocation& call, json const& /*args*/) { return handle_maker::make<Handle>(call); }
};

template <class... Caps>
struct parameter<workspace<Caps...>> : handle_parameter<workspace<Caps...>, Caps...> {};
template <class Cap>
struct parameter<handle<Cap>> : handle_parameter<handle<Cap>, Cap> {};

template <>
struct parameter<call_context> : known_parameter<> {
  static call_context make(invocation& call, json const& /*args*/) { return call.context; }
};

template <reflected Arguments>
struct parameter<Arguments> : known_parameter<> {
  static Arguments make(invocation& /*call*/, json const& args) { return read_checked<Arguments>(args); }
};

template <class... Parameters>
struct arguments_among : std::type_identity<no_arguments> {};

template <class First, class... Rest>
struct arguments_among<First, Rest...>
    : std::conditional_t<reflected<First>, std::type_identity<First>, arguments_among<Rest...>> {};

template <class Parameter>
inline constexpr bool is_handle_for_files = false;

/// Tells whether a handle would bypass `workspace`. A user's own capability that implies `modify` counts too,
/// unless each of its calls is approved.
template <class Cap>
inline constexpr bool is_handle_for_files<handle<Cap>> =
    contains(std::array{cap::read::name, cap::draft::name, cap::modify::name, cap::shell::name}, Cap::name) ||
    (holds<authority<Cap>, cap::modify> && !needs_approval<Cap>);

template <class Result>
concept text_result = std::is_void_v<Result> || std::is_convertible_v<Result, std::string_view>;

template <class Result, class... Parameters>
struct signature {
  using result = std::remove_cvref_t<Result>;
  using arguments = typename arguments_among<std::remove_cvref_t<Parameters>...>::type;
  using needs = united<typename parameter<std::remove_cvref_t<Parameters>>::needs...>;

  /// Tells whether every parameter can be filled. A handle cannot be copied or moved, so it must be taken by
  /// reference.
  static constexpr bool fillable =
      ((parameter<std::remove_cvref_t<Parameters>>::known &&
        (std::is_reference_v<Parameters> || std::is_move_constructible_v<Parameters>)) &&
       ...) &&
      (0 + ... + (reflected<std::remove_cvref_t<Parameters>> ? 1 : 0)) <= 1;

  static constexpr bool has_handle_for_files = (is_handle_for_files<std::remove_cvref_t<Parameters>> || ...);

  template <class Function>
  static constexpr bool is_const = std::is_invocable_v<Function const&, Parameters...>;

  template <class Function>
  static std::string invoke(Function& function, [[maybe_unused]] invocation& call,
                            [[maybe_unused]] json const& args) {
    // The values outlive the conversion to text, because a result may point into the arguments.
    return [&](auto&&... values) -> std::string {
      auto const run = [&]() -> Result { return function(static_cast<Parameters&&>(values)...); };
      if constexpr (std::is_void_v<Result>) {
        run();
        return "done";
      } else if constexpr (text_result<Result>) {
        return std::string(run());
      } else if constexpr (std::same_as<result, shell_result>) {
        return run().report;
      } else {
        return dump_json(codec<result>::write(run()));
      }
    }(parameter<std::remove_cvref_t<Parameters>>::make(call, args)...);
  }
};

template <class Result, class... Parameters>
signature<Result, Parameters...> signature_from(Result (*)(Parameters...));
template <class Result, class Class, class... Parameters>
signature<Result, Parameters...> signature_from(Result (Class::*)(Parameters...));
template <class Result, class Class, class... Parameters>
signature<Result, Parameters...> signature_from(Result (Class::*)(Parameters...) const);
template <class Function>
auto signature_from(Function const&) -> decltype(detail::signature_from(&Function::operator()));

template <class Function>
using signature_of = decltype(detail::signature_from(std::declval<Function>()));

template <class Function>
concept has_signature = requires { typename signature_of<Function>; };

template <class Function>
concept takes_known_parameters =
    signature_of<Function>::fillable ||
    because<"a tool's parameters are handles by reference, a call_context and one Hana struct">();

template <class Function>
concept reaches_files_by_workspace =
    !signature_of<Function>::has_handle_for_files ||
    because<
        "files are reached only through workspace<...>, whose edits are approved, and not through handle<...>">();

template <class Result>
concept tool_result = text_result<Result> || std::same_as<Result, shell_result> || json_codable<Result>;

} // namespace remit::detail
