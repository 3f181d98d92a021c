#include "server/uploads.h"

#include <fmt/core.h>

#include "base/error.h"
#include "proto/capture.h"

namespace tunectl::server {

std::shared_ptr<Upload> Uploads::reserve(const std::string& user, int64_t bytes) {
  constexpr int64_t kMostBytesOfAllUsers = 2 * capture::kMostBytesInAll;
  if (bytes <= 0 || bytes > capture::kMostBytes) {
    throw InputError(fmt::format("a captured call has up to {} MiB", capture::kMostBytes >> 20));
  }
  const std::lock_guard lock(mutex_);
  std::erase_if(all_, [](const auto& upload) { return upload.expired(); });
  int64_t own = bytes;
  int64_t total = bytes;
  for (const auto& known : all_) {
    const std::shared_ptr<const Upload> upload = known.lock();
    total += upload ? upload->bytes : 0;
    own += upload && upload->user == user ? upload->bytes : 0;
  }
  if (own > capture::kMostBytesInAll || total > kMostBytesOfAllUsers) return nullptr;
  auto upload = std::make_shared<Upload>(Upload{user, bytes});
  all_.push_back(upload);
  return upload;
}

}  // namespace tunectl::server
