#pragma once

// The comments that bracket what tunectl adds to a file:
//
//   /* tunectl begin: gemm guard 1 */
//   ...
//   /* tunectl end: gemm guard 1 */
//
// Each part has its own label, so that no lost marker can make the user's loops look generated.
// Files keep these for ever: the format can be extended, and never changed.

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace tunectl::splice {

struct Label {
  enum class Part : uint8_t { Helpers, Guard, Close, Origin };

  std::string function;  ///< Empty for the origin, which heads the file.
  Part part;
  int region = 0;  ///< From 1; 0 for the helpers and the origin.

  bool operator==(const Label&) const = default;
};

/// Whether the functions are of one template, and so may share their loops.
bool areInstances(const std::string& one, const std::string& other);

std::string beginMarker(const Label& label);
std::string endMarker(const Label& label);

/// A comment on one line, in ASCII, that shows any bytes and lets none of them act as C.
std::string commentOf(std::string_view text);

/// An addition with its markers: whole lines if the first marker starts a line.
struct MarkedSpan {
  Label label;
  size_t begin;
  size_t end;
};

/// In order. Throws InputError where markers are damaged.
std::vector<MarkedSpan> markedSpans(const std::string& path, std::string_view text);

}  // namespace tunectl::splice
