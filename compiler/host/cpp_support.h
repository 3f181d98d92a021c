#pragma once

#include <string_view>

namespace tunectl::host {

/// What the call sites of a C++ file use, and what lets C++ read the C of a back end. It stands at
/// file scope, any number of times.
///
///   TUNECTL_PART(object, offset, type)   the part at so many bytes, which the site cannot name
///   tunectl_bytes<N>                     stands for a class of N bytes in such a type
///   TUNECTL_HAS_TYPE(type, expression)   `const` aside; an enumeration has its integer's type
///   TUNECTL_SAME(type, type)             TUNECTL_IS_CONSTANT(expression)
///   tunectl_row_bytes(vector, depth)     the size of all vectors so deep in it; -1 if they differ
inline constexpr std::string_view kCppSupport =
    R"(#if defined(__cplusplus) && !defined(TUNECTL_PART)
#ifndef _Bool
#define _Bool bool
#endif
template <long tunectl_n> struct tunectl_bytes { char tunectl_all[tunectl_n]; };
template <class tunectl_a> struct __attribute__((__may_alias__)) tunectl_box { tunectl_a tunectl_it; };
template <bool tunectl_is> struct tunectl_flag { static const bool tunectl_value = tunectl_is; };
template <class, class> struct tunectl_same : tunectl_flag<false> {};
template <class tunectl_a> struct tunectl_same<tunectl_a, tunectl_a> : tunectl_flag<true> {};
template <class tunectl_a, class tunectl_b, bool = __is_enum(tunectl_a)>
struct tunectl_like : tunectl_same<const tunectl_a, const tunectl_b> {};
template <class tunectl_a, class tunectl_b>
struct tunectl_like<tunectl_a, tunectl_b, true> : tunectl_same<__underlying_type(tunectl_a), tunectl_b> {};
#define TUNECTL_PART(object, offset, ...) \
  (((tunectl_box<__VA_ARGS__> *)((char *)__builtin_addressof(object) + offset))->tunectl_it)
#define TUNECTL_HAS_TYPE(type, ...) (tunectl_like<__typeof__(__VA_ARGS__), type>::tunectl_value)
#define TUNECTL_SAME(...) (tunectl_same<__VA_ARGS__>::tunectl_value)
#define TUNECTL_IS_CONSTANT(value) (tunectl_flag<__builtin_constant_p(value)>::tunectl_value)
__attribute__((__pure__)) inline long tunectl_row_bytes(const void *tunectl_vector, int tunectl_depth) {
  const char *tunectl_row = TUNECTL_PART(*(const char *)tunectl_vector, 0, const char *);
  const char *tunectl_end = TUNECTL_PART(*(const char *)tunectl_vector, 8, const char *);
  if (tunectl_depth == 0) return tunectl_end - tunectl_row;
  if (tunectl_row == tunectl_end) return -1;
  const long tunectl_first = tunectl_row_bytes(tunectl_row, tunectl_depth - 1);
  while ((tunectl_row += 24) != tunectl_end)
    if (tunectl_row_bytes(tunectl_row, tunectl_depth - 1) != tunectl_first) return -1;
  return tunectl_first;
}
#ifndef __clang__
#define __builtin_complex(real, imaginary) tunectl_complex(real, imaginary)
#define TUNECTL_COMPLEX(type) inline type _Complex tunectl_complex(type tunectl_r, type tunectl_i) { \
  type _Complex tunectl_z = {tunectl_r, tunectl_i}; return tunectl_z; }
TUNECTL_COMPLEX(float) TUNECTL_COMPLEX(double) TUNECTL_COMPLEX(long double)
#endif
#endif
)";

}  // namespace tunectl::host
