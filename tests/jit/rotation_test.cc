#include "jit/run/rotation.h"

#include <gmock/gmock.h>

#include <string>

namespace tunectl::jit {
namespace {

struct Buffer {
  Buffer(int64_t bytes, char value) : mapping(Mapping::reserved(bytes)) {
    std::fill_n(mapTouchedPages(mapping.data(), bytes), bytes, value);
  }
  std::span<char> bytes() const { return mapping.as<char>(); }

  Mapping mapping;
};

/// What each call finds in the last byte, where it then leaves its own digit.
std::string foundByCalls(Rotation& rotation, const Buffer& buffer, int calls) {
  std::string found;
  for (int call = 0; call < calls; ++call) {
    rotation.turn();
    found += buffer.bytes().back();
    buffer.bytes().back() = static_cast<char>('0' + call);
  }
  return found;
}

TEST(Rotation, EightCopiesTakeTurnsAtOneAddress) {
  const Buffer first(pageBytes(), 'a');
  const Buffer second(3 * pageBytes(), 'b');
  Rotation rotation({first.bytes(), second.bytes()});
  EXPECT_EQ(foundByCalls(rotation, second, 10), "bbbbbbbb01");
  EXPECT_THAT(first.bytes(), testing::Each('a'));
}

TEST(Rotation, LargeDataGetFewerCopies) {
  for (const auto& [megabytes, found] : {std::pair(30, "aaa01"), std::pair(65, "a0123")}) {
    const Buffer buffer(int64_t{megabytes} << 20, 'a');
    Rotation rotation({buffer.bytes()});
    EXPECT_EQ(foundByCalls(rotation, buffer, 5), found);
  }
}

}  // namespace
}  // namespace tunectl::jit
