#pragma once

#include <boost/archive/iterators/base64_from_binary.hpp>
#include <boost/archive/iterators/transform_width.hpp>

#include <string>
#include <string_view>

namespace remit::detail {

inline std::string to_base64(std::string_view bytes) {
  using namespace boost::archive::iterators;
  using encoder = base64_from_binary<transform_width<std::string_view::iterator, 6, 8>>;
  std::string digits(encoder(bytes.begin()), encoder(bytes.end()));
  return digits.append((4 - (digits.size() % 4)) % 4, '=');
}

} // namespace remit::detail
