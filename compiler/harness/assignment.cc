#include "compiler/harness/assignment.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringRef.h>

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <cstdlib>

namespace tunectl::harness {

std::optional<Selector> Selector::parse(const std::string& text) {
  // Identifiers may hold UTF-8.
  const auto inName = [](char c) { return llvm::isAlnum(c) || c == '_' || !llvm::isASCII(c); };
  Selector selector;
  llvm::StringRef rest = llvm::StringRef(text).ltrim('*');
  do {
    const llvm::StringRef name = rest.take_while(inName);
    if (name.empty()) return std::nullopt;
    selector.names.push_back(name.str());
    rest = rest.drop_front(name.size());
    while (rest.consume_front("[")) {
      uint32_t subscript = 0;
      if (rest.consumeInteger(10, subscript) || !rest.consume_front("]")) return std::nullopt;
      selector.subscripts.push_back(subscript);
    }
  } while (rest.consume_front(".") || rest.consume_front("->"));
  return rest.empty() ? std::optional(selector) : std::nullopt;
}

bool Selector::selects(const Buffer& buffer, const Cell& cell) const {
  if (!cell.isNumber() || buffer.role == Buffer::Role::Result || names.size() > cell.names.size() ||
      !std::equal(names.rbegin(), names.rend(), cell.names.rbegin())) {
    return false;
  }
  return subscripts.empty() || subscripts.size() == cell.dimensions.size() ||
         subscripts.size() == cell.dimensions.size() + buffer.extents.size();
}

std::optional<long double> parseNumber(const std::string& text) {
  if (text == "true" || text == "false") return text == "true" ? 1 : 0;
  char* end = nullptr;
  const long double value = std::strtold(text.c_str(), &end);
  return text.empty() || *end != '\0' ? std::nullopt : std::optional(value);
}

bool fits(long double value, ir::Scalar type) {
  if (!ir::isInteger(type)) {
    const long double largest = type == ir::Scalar::Float    ? FLT_MAX
                                : type == ir::Scalar::Double ? DBL_MAX
                                                             : LDBL_MAX;
    return !std::isfinite(value) || std::fabs(value) <= largest;
  }
  if (type == ir::Scalar::Bool) return value == 0 || value == 1;
  const long double values = std::ldexp(1.0L, 8 * ir::sizeOf(type));
  const long double lowest = ir::isUnsigned(type) ? 0 : -values / 2;
  return value == std::trunc(value) && value >= lowest && value < lowest + values;
}

}  // namespace tunectl::harness
