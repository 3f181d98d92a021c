#pragma once

#include <random>

#include "compiler/ir/lists.h"
#include "search/search.h"

namespace tunectl::search {

using Options = std::vector<int64_t>;

struct Topic {
  std::string subject;  ///< A statement or a loop; empty for the whole unit.
  std::string what;

  std::string key() const { return subject.empty() ? what : subject + " " + what; }
};

struct Decision {
  enum class Kind {
    Fork,       ///< A structure whose gain no model sees, so that each option is measured early.
    Structure,  ///< Alternatives that change what all later decisions on their subject mean.
    Form,       ///< Alternatives with no order among them.
    Size,       ///< A ladder, on which neighbours behave alike.
    Hint,       ///< A ladder that seldom matters much, and has no bearing on other decisions.
  };
  Topic topic;
  Kind kind;
  Options options;  ///< A ladder ascends; alternatives come as the model prefers them.
  int64_t chosen;
  int64_t preferred;                ///< By the models.
  std::vector<std::string> shapes;  ///< What the options stand for, in the decision on the shape.
  std::optional<double> cycles;     ///< Of the nest that it is about, if there is just one.

  static bool isLadder(Kind kind) { return kind == Kind::Size || kind == Kind::Hint; }
  static bool isStructural(Kind kind) { return kind == Kind::Fork || kind == Kind::Structure; }
  /// The same genome, but for this answer.
  Genome answering(int64_t option, Genome genome) const;
};

/// Answers the questions that the rules ask, and records them. So a candidate is a run of the
/// rules, and a mutation is another run with one answer changed.
class Chooser {
 public:
  explicit Chooser(Genome genome = {}) : genome_(std::move(genome)) {}
  /// Answers at random.
  explicit Chooser(std::mt19937_64& random) : random_(&random) {}

  /// Its place among these names; nothing if the genome has another.
  std::optional<size_t> shape(const std::vector<std::string>& names);
  /// The first option is the model's choice.
  int64_t pick(const Topic& topic, const Options& options,
               Decision::Kind kind = Decision::Kind::Form) {
    return decide(topic, kind, options.at(0), options);
  }
  bool flag(const Topic& topic, bool preferred) {
    return decide(topic, Decision::Kind::Form, preferred ? 1 : 0, {0, 1}) != 0;
  }
  int64_t size(const Topic& topic, int64_t preferred, const Options& ladder) {
    return decide(topic, Decision::Kind::Size, preferred, ladder);
  }
  /// 0 stands for no hint, and is always an option.
  int64_t hint(const Topic& topic, Options ladder, int64_t preferred = 0) {
    ladder.push_back(0);
    return decide(topic, Decision::Kind::Hint, preferred, std::move(ladder));
  }

  /// Notes that the decisions from this one on are about a nest of so many cycles.
  void weighFrom(size_t first, double cycles) {
    for (; first < trace_.size(); ++first) trace_[first].cycles = cycles;
  }

  bool isRandom() const { return random_ != nullptr; }
  const std::vector<Decision>& trace() const { return trace_; }

 private:
  int64_t decide(const Topic& topic, Decision::Kind kind, int64_t preferred, Options options);

  Genome genome_;
  std::mt19937_64* random_ = nullptr;
  std::vector<Decision> trace_;
};

}  // namespace tunectl::search
