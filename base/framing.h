#pragma once

#include <cstddef>

#include "base/deadline.h"

namespace google::protobuf {
class MessageLite;
}

/// Protocol Buffers on a byte stream: each message follows its length, a varint.
namespace tunectl {

inline constexpr size_t kMaxMessageBytes = size_t{256} << 20;

/// Throws TimedOut, or SystemError where the reader has gone.
void writeMessage(int fd, const google::protobuf::MessageLite& message,
                  Deadline deadline = kNoDeadline);

/// False where the stream ends between messages. Reads no byte past the message. Throws TimedOut,
/// or SystemError for a message that is cut short, too long or malformed.
bool readMessage(int fd, google::protobuf::MessageLite& message, Deadline deadline = kNoDeadline);

}  // namespace tunectl
