#pragma once

// The memory that one call of a kernel can see, as plain data: what there is to allocate, fill and
// compare. How much of it there is depends on the sizes, and is not decided here.

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include "base/error.h"
#include "compiler/ir/expr.h"

namespace tunectl::harness {

/// The size of a struct that ends in a flexible array, which goes on for as long as it is used.
inline constexpr int64_t kOpenEnded = int64_t{1} << 44;

struct Dimension {
  int64_t count;
  int64_t stride;  ///< In bytes.
};

/// A scalar in each element of a buffer, or a fixed array of them.
struct Cell {
  enum class Kind : uint8_t {
    Integer,
    Floating,  ///< A complex number is two of these.
    Pointer,   ///< To the buffer `target`; null if there is none.
    End,       ///< A vector's pointer past the last element of the buffer `endOf`.
    Function,  ///< A pointer to a function.
    Stream,    ///< A `FILE *`.
    Opaque,    ///< Bytes that start as zero and have no known type.
  };

  Kind kind;
  ir::Scalar type = ir::Scalar::UnsignedChar;  ///< Of an Integer or a Floating.
  int64_t offset = 0;
  int64_t bytes = 1;
  std::vector<Dimension> dimensions;  ///< Outermost first.
  std::vector<std::string> names;     ///< A variable's, then those of the fields that lead here.
  int target = -1;
  int endOf = -1;

  bool isNumber() const { return kind == Kind::Integer || kind == Kind::Floating; }
};

/// A variable, or what a pointer points to. Where its parent holds many such pointers, as a table
/// of rows does, a buffer stands for all their targets, which have one shape.
struct Buffer {
  enum class Role : uint8_t {
    Argument,
    Result,
    Global,   ///< A static local too.
    Pointee,  ///< Of one Pointer cell of `parent`.
    Heap,     ///< What the initialiser allocates.
  };

  Role role;
  std::string name;  ///< For messages: `a`, `m.data`.
  int64_t elementBytes = 1;
  int64_t alignment = 1;
  /// Outermost first, as Index expressions over sizes. Null where the source does not say. Empty
  /// for a variable that is not an array, and for what a reference refers to.
  std::vector<ir::Expr> extents;
  std::vector<Cell> cells;  ///< Bytes that none of them covers are padding.
  bool ofStructs = false;
  bool ofSwitches = false;  ///< A short global array whose elements are tested one by one.
  int parent = -1;
  std::string symbol;    ///< A global's name in compiled code.
  std::string spelling;  ///< And at the end of its file.
  /// For the elements of a vector: what `--size` calls their number, and recipes their array.
  std::string length;
  std::string arrayName;
  bool isLengthRead = false;
  bool initialised = false;  ///< A global that starts with the value that its definition gives it.
  bool definedElsewhere = false;  ///< A global that the file only declares.
};

struct Inputs {
  Location location;  ///< Of the kernel.
  /// The arguments in order, with a method's object last, then the result, then the rest. Parents
  /// come before their pointees.
  std::vector<Buffer> buffers;
  int arguments = 0;

  /// How many buffers are arguments, the result or globals, which come first.
  size_t variables() const {
    return std::ranges::count_if(buffers, [](const Buffer& buffer) {
      return buffer.role != Buffer::Role::Pointee && buffer.role != Buffer::Role::Heap;
    });
  }
};

}  // namespace tunectl::harness
