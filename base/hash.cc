#include "base/hash.h"

#include <fmt/format.h>
#include <openssl/sha.h>
#include <unistd.h>

#include <array>

#include "base/descriptor.h"
#include "base/error.h"

namespace tunectl {

std::string sha256(std::string_view bytes) {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  if (!SHA256(reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size(), digest.data())) {
    throw SystemError("OpenSSL cannot compute SHA-256");
  }
  return fmt::format("{:02x}", fmt::join(digest, ""));
}

std::string randomDigits() {
  std::string bytes(32, '\0');
  if (getentropy(bytes.data(), bytes.size()) != 0) throwErrno("cannot draw random bytes");
  return sha256(bytes);
}

}  // namespace tunectl
