#pragma once

#include <deque>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace tunectl::client {

/// What stays the same in the texts that several runs of one program wrote. Where they differ, it
/// leaves out as little as it can: a field, else a line, else lines of one kind, or their order.
class StableText {
 public:
  void learn(std::string text);

  /// The first place where a text departs from it, in words; nothing if there is none. Numbers may
  /// differ by this relative error. Something must have been learnt.
  std::optional<std::string> differenceOf(const std::string& text, double tolerance = 0) const;

  /// Whether what remains could show a wrong result. Where only timings vary, that takes a verdict,
  /// a number, or more text than a banner has. Where other numbers do, it takes a verdict, or a
  /// number that seems more than a setting.
  bool hasSubstance() const;

  size_t samplesKept() const { return samples_.size(); }

  /// Each kind of line that is not compared whole, with `*` for what varies.
  std::vector<std::string> leftOut() const;

 private:
  using Lines = std::vector<std::string_view>;

  /// The lines of one kind that every sample begins and ends with, but for their timings.
  struct Ends {
    Lines leading;
    Lines trailing;
  };

  struct Pattern {
    std::map<std::string, Ends> uncounted;  ///< Kinds of line whose number varies.
    bool isUnordered = false;
    Lines lines;
    /// By line, the fields that vary; none where the number of fields does.
    std::map<size_t, std::set<size_t>> varying;

    Lines arrange(std::string_view text) const;
    void fitEnds(const std::deque<std::string>& samples, const Pattern& earlier);
    void fit(const std::deque<std::string>& samples);
    void inherit(const Pattern& earlier);
    std::optional<std::string> differenceAtEnds(std::string_view text, double tolerance) const;
    bool varies(size_t line, size_t field) const;
    std::optional<size_t> firstVaryingResult() const;
    size_t fieldsLeftOut() const;
  };

  std::deque<std::string> samples_;  ///< The first and the latest that differed in a new way.
  Pattern pattern_;
};

}  // namespace tunectl::client
