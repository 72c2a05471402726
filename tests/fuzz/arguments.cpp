// Any text is refused as a call's arguments, or becomes a value that survives being written and read again.
// Any schema in it is refused, or can be checked against. Coercion takes any schema.

#include "fuzz.hpp"

#include <remit/core/json.hpp>
#include <remit/tool/codec.hpp>
#include <remit/tool/detail/coercion.hpp>
#include <remit/tool/detail/foreign_schema.hpp>

using namespace remit;

namespace {

struct inner {
  BOOST_HANA_DEFINE_STRUCT(inner, (std::optional<std::string>, text), (std::optional<std::int8_t>, small),
                           (std::optional<std::uint64_t>, large));
};
struct arguments {
  BOOST_HANA_DEFINE_STRUCT(arguments, (std::optional<std::vector<inner>>, list),
                           (std::optional<std::map<std::string, bool>>, map), (std::optional<double>, real));
};

} // namespace

void try_input(std::string_view input) try {
  auto const value = parse_json(input);
  if (value.is_array() && value.size() == 2) {
    detail::coerce_arguments(value[0], value[1]);
    detail::check_foreign_schema(value[0], "schema");
    return detail::check_against(value[0], value[1], "data");
  }
  static auto const schema = parse_json(schema_of<arguments>().text());
  auto const written = encode(decode<arguments>(detail::coerce_arguments(schema, value)));
  expect(encode(detail::read_checked<arguments>(parse_json(dump_json(written)))) == written);
} catch (error const&) {
  return;
}
