#include "base/framing.h"

#include <fmt/core.h>
#include <google/protobuf/io/zero_copy_stream_impl_lite.h>
#include <google/protobuf/util/delimited_message_util.h>

#include <optional>

#include "base/descriptor.h"

namespace tunectl {
namespace {

[[noreturn]] void throwCutShort() { throw SystemError("the stream ended inside a message"); }

/// Byte by byte, since Protocol Buffers' own reader buffers ahead and knows no deadline.
std::optional<size_t> readLength(int fd, Deadline deadline) {
  size_t length = 0;
  for (int shift = 0; shift < 35; shift += 7) {
    char byte = 0;
    if (readSome(fd, {&byte, 1}, deadline) == 0) {
      if (shift == 0) return std::nullopt;
      throwCutShort();
    }
    length |= static_cast<size_t>(byte & 0x7f) << shift;
    if ((byte & 0x80) == 0) return length;
  }
  throw SystemError("a message's length is malformed");
}

}  // namespace

void writeMessage(int fd, const google::protobuf::MessageLite& message, Deadline deadline) {
  std::string bytes;
  google::protobuf::io::StringOutputStream stream(&bytes);
  if (!google::protobuf::util::SerializeDelimitedToZeroCopyStream(message, &stream)) {
    throw SystemError("cannot serialise a " + message.GetTypeName());
  }
  writeAll(fd, bytes, deadline);
}

bool readMessage(int fd, google::protobuf::MessageLite& message, Deadline deadline) {
  const std::optional<size_t> length = readLength(fd, deadline);
  if (!length) return false;
  if (*length > kMaxMessageBytes) {
    throw SystemError(
        fmt::format("a message of {} bytes is past the limit of {}", *length, kMaxMessageBytes));
  }
  std::string bytes(*length, '\0');
  for (std::span<char> rest = bytes; !rest.empty();) {
    const size_t count = readSome(fd, rest, deadline);
    if (count == 0) throwCutShort();
    rest = rest.subspan(count);
  }
  if (!message.ParseFromString(bytes)) throw SystemError("malformed " + message.GetTypeName());
  return true;
}

}  // namespace tunectl
