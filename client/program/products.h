#pragma once

#include <filesystem>
#include <map>
#include <set>
#include <vector>

#include "client/program/file_times.h"
#include "proto/build.pb.h"

namespace tunectl::client {

/// The objects, libraries and programs that a build makes. A copy is kept of each build's, so that
/// several builds of one tree can take turns in it.
class Products {
 public:
  /// Where the copy of each is.
  using Set = std::map<std::filesystem::path, std::filesystem::path>;

  /// The copies go there.
  explicit Products(std::filesystem::path folder) : folder_(std::move(folder)) {}

  /// Looks for compiled code that has been written since `start`: in this folder, in those that the
  /// compiles worked in, and at the paths that the build wrote to. No other file is ever replaced.
  void find(const std::vector<v1::Compile>& compiles,
            const std::set<std::filesystem::path>& written, FileMoment start);

  /// As they are now.
  Set keep();

  /// Each gets its old time back too, so that a build takes it for stale after any later edit.
  void putBack(const Set& set);

 private:
  struct Product {
    std::filesystem::path copy;  ///< Of the file as it was when it had this stamp.
    FileMoment changed;
  };

  std::filesystem::path folder_;
  std::map<std::filesystem::path, Product> products_;
  int copies_ = 0;
};

}  // namespace tunectl::client
