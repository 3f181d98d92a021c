#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <vector>

namespace tunectl::server {

/// A captured call, in the parts that it came in. It is in memory only, and has no name: a job
/// holds it, and a worker reaches it through its lease.
struct Upload {
  std::string user;
  int64_t bytes;
  std::vector<std::string> parts;
};

/// Keeps the memory that uploads take within limits. Any thread may call it.
class Uploads {
 public:
  /// An empty upload, which counts as that large for as long as it lives. Null where there is no
  /// room. Throws InputError for a size that no captured call has.
  std::shared_ptr<Upload> reserve(const std::string& user, int64_t bytes);

 private:
  std::mutex mutex_;
  std::vector<std::weak_ptr<const Upload>> all_;
};

}  // namespace tunectl::server
