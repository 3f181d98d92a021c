#include "base/hash.h"

#include <fmt/format.h>
#include <openssl/sha.h>

#include <array>

#include "base/error.h"

namespace tunectl {

std::string sha256(std::string_view bytes) {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  if (!SHA256(reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size(), digest.data())) {
    throw SystemError("OpenSSL cannot compute SHA-256");
  }
  return fmt::format("{:02x}", fmt::join(digest, ""));
}

}  // namespace tunectl
