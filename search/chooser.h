#pragma once

#include <cstdint>
#include <map>
#include <random>
#include <string>
#include <vector>

namespace tunectl::search {

using Options = std::vector<int64_t>;

/// The decisions in which a candidate departs from what the model would choose.
using Genome = std::map<std::string, int64_t>;

struct Decision {
  enum class Kind {
    Structure,  ///< Alternatives that change what all later sizes of their statement mean.
    Form,       ///< Alternatives with no order among them.
    Size,       ///< A ladder, on which neighbours behave alike.
    Hint,       ///< A ladder that seldom matters much, and has no bearing on other decisions.
  };
  std::string key;
  Kind kind;
  Options options;  ///< A ladder ascends; alternatives come as the model prefers them.
  int64_t chosen;
  int64_t preferred;  ///< By the models.

  static bool isLadder(Kind kind) { return kind == Kind::Size || kind == Kind::Hint; }
};

/// Answers the questions that the space's rules ask, and records them. So a candidate is a run of
/// the rules, and a mutation is another run with one answer changed.
class Chooser {
 public:
  explicit Chooser(Genome genome) : genome_(std::move(genome)) {}
  /// Answers at random.
  explicit Chooser(std::mt19937_64& random) : random_(&random) {}

  /// The first option is the model's choice.
  int64_t form(const std::string& key, Options options);
  int64_t structure(const std::string& key, Options options);
  bool flag(const std::string& key, bool preferred);
  int64_t size(const std::string& key, int64_t preferred, Options ladder);
  /// The model's choice is 0, which stands for no hint.
  int64_t hint(const std::string& key, Options ladder);

  bool isRandom() const { return random_ != nullptr; }
  const std::vector<Decision>& trace() const { return trace_; }

 private:
  int64_t decide(const std::string& key, Decision::Kind kind, int64_t preferred, Options options);

  Genome genome_;
  std::mt19937_64* random_ = nullptr;
  std::vector<Decision> trace_;
};

/// 0 to `count - 1`.
Options indices(size_t count);

}  // namespace tunectl::search
