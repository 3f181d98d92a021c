#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>

#include "compiler/host/binding.h"
#include "compiler/host/tuned_code.h"
#include "compiler/splice/layout.h"
#include "compiler/splice/markers.h"

namespace tunectl::splice {

/// What a region's comment says of where its code came from. Any bytes.
struct Provenance {
  std::string recipe;
  std::string command;
  std::string basis;  ///< One word, which changes with whatever the code was made from.
};

/// A user's file, as its own text and tunectl's additions to it. Tuning only ever inserts, so
/// taking the additions out gives the user's bytes back.
class TunedFile {
 public:
  /// Throws InputError where markers are damaged.
  TunedFile(std::string path, std::string text);

  const std::string& path() const { return asRead_->path; }
  /// The text as it was given.
  const std::string& textAsRead() const { return asRead_->text; }
  /// The text without any additions: what is parsed, and what a binding's offsets refer to.
  const std::string& original() const { return asRead_->original; }
  /// The text with the additions that it has now.
  std::string text() const;
  /// The same, with `#line` directives that keep the user's lines where textAsRead() has them, and
  /// give each addition the line at which it is inserted.
  std::string textKeepingLines(const std::string& quotedPath) const;
  std::set<std::string> tunedFunctions() const;
  /// Whether the function's tuning has this as its Provenance::basis.
  bool restsOn(const std::string& function, const std::string& basis) const;

  /// Replaces whatever tuning the function had.
  void tune(const host::Binding& binding, const host::TunedCode& code,
            const Provenance& provenance);
  void untune(const std::string& function);
  /// Heads a file that has tuning with the name of its source, and a checksum that shows an edit.
  /// One that was read with a head that still holds keeps it.
  void addHead();

  /// Says that it is a translation, whose `#line` directives name the lines of this text.
  void standFor(std::string text) {
    written_ = std::make_shared<const AsRead>("", std::move(text), false);
  }

  /// Where a place in original() stands in textAsRead(). Places in other files stay as they are.
  Location placeAsRead(const Location& location) const;

 private:
  struct Addition {
    Label label;
    std::string text;
  };
  struct AsRead {
    AsRead(std::string path, std::string text, bool isC = true);

    std::string path;
    std::string text;
    std::vector<MarkedSpan> spans;
    std::string original;
    LineTable textLines;
    LineTable originalLines;
  };

  void insert(Label label, size_t offset, const std::string& code, const Indentation& indentation);
  void dropWrappersAround(const host::CallSite& site, const std::string& function);

  std::shared_ptr<const AsRead> asRead_;
  std::shared_ptr<const AsRead> written_;
  std::multimap<size_t, Addition> additions_;  ///< By offset in the original.
};

/// Runs `work`, which reads file.original(), and moves the place of any InputError that it throws.
template <typename Work>
auto withPlacesAsRead(const TunedFile& file, const Work& work) {
  try {
    return work();
  } catch (const InputError& error) {
    Diagnostic diagnostic = error.diagnostic();
    diagnostic.location = file.placeAsRead(diagnostic.location);
    throw InputError(std::move(diagnostic));
  }
}

/// `original`, from which the binding was made, with the code in it.
std::string spliced(std::string original, const host::Binding& binding, const host::TunedCode& code,
                    const Provenance& provenance = {});

}  // namespace tunectl::splice
