#include "causalcheck/support/utf8.h"

#include <boost/locale/utf.hpp>

namespace causalcheck {

std::optional<char32_t> takeCodePoint(std::string_view& text) {
  namespace utf = boost::locale::utf;
  const char* next = text.data();
  const utf::code_point point = utf::utf_traits<char>::decode(next, text.data() + text.size());
  const bool valid = point != utf::illegal && point != utf::incomplete;
  text.remove_prefix(valid ? static_cast<std::size_t>(next - text.data()) : 1);
  return valid ? std::optional<char32_t>(point) : std::nullopt;
}

}  // namespace causalcheck
