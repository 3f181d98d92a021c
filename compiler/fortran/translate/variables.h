#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "compiler/fortran/translate/index.h"
#include "compiler/fortran/translate/tree.h"

namespace tunectl::fortran {

struct Dimension {
  Index lower;
  std::optional<Index> extent;  ///< Nothing for the last of an assumed size.
  /// What the true ones are called. They are the two above where nothing else is known of those.
  std::string lowerName;
  std::string extentName;
  bool isCounted = false;  ///< The statements depend on its extent.

  bool hasFreeLower() const { return lower == Index::term(lowerName); }
  bool hasFreeExtent() const { return extent == Index::term(extentName); }
};

/// What has one name in the C. So `w%h` is a variable, and so is `p` in `p(i)%x`.
struct Variable {
  enum class Origin : uint8_t {
    Host,   ///< Of the user's procedure.
    Block,  ///< Of a `block` among the statements.
    Inner,  ///< Of a procedure that is inlined.
    Table,  ///< A constant array.
  };

  std::string name;
  Origin origin = Origin::Host;
  Type type;
  std::vector<Dimension> dimensions;
  const Symbol* symbol = nullptr;  ///< Of its last part; null for what an inquiry gives.
  int wholeSymbol = 0;             ///< Where it has just one part.
  bool isAliased = false;
  bool isMemory = false;  ///< C names it through its address.
  bool isWritten = false;
  int depth = 0;  ///< Of the inlined call that has it.
  const tree::Constant* value = nullptr;

  // In the user's text.
  std::string designator;
  std::string family;  ///< Its parts, without subscripts.
  std::vector<std::string> conditions;
  std::string use;

  /// Whether its last extent is a part of its declaration.
  bool isBounded() const;
  /// As in `double a[m][n]`.
  std::string declaration(const Tree& tree) const;
};

/// The variables of one passage. What a translation finds out about them can change the C of its
/// earlier statements, so it is done again until it finds nothing new.
class Variables {
 public:
  explicit Variables(std::set<std::string> usersNames) : usersNames_(std::move(usersNames)) {}

  /// Forgets the variables, but not what is known of them. False if the last time added nothing.
  bool startAgain();

  const std::deque<Variable>& all() const { return all_; }
  Variable* find(const std::string& key) const;
  /// Names it, by the first of these that is free.
  Variable& add(const std::string& key, Variable variable, const std::vector<std::string>& names);
  /// One name for each key, never one of the user's.
  std::string nameFor(const std::string& key, const std::string& wanted);
  std::string freshName(const std::string& wanted);

  void noteWritten(Variable& variable);
  /// Whether its terms are variables of the host that keep their values.
  bool isInvariant(const Index& index) const;
  /// For such an index: in the user's text, with what must hold there added to `user`.
  std::string inUsersText(const Index& index, Variable& user) const;

  /// Gives an array of the host dimensions of which nothing is known.
  void addFreeDimensions(Variable& array, int rank);
  /// Tries to make the two equal, by taking an extent to be what that needs. Each call tests it.
  bool equate(const Index& one, const Index& other);
  bool hasExtents(const Index& index) const;

 private:
  std::string choose(const std::string& key, const std::vector<std::string>& names, bool isUsers);
  Index solved(const Index& index) const;

  std::set<std::string> usersNames_;
  std::deque<Variable> all_;
  std::map<std::string, Variable*> byKey_;
  std::map<std::string, const Variable*> byName_;
  std::vector<std::string> extents_;  ///< In the order of their arrays.
  int freshNames_ = 0;

  int passes_ = 0;
  bool hasLearnt_ = true;
  std::map<std::string, std::string> names_;
  std::set<std::string> taken_;
  std::set<std::string> written_;
  std::set<std::pair<int, int>> writtenThroughAliases_;  ///< Their categories and kinds.
  std::map<std::string, Index> solutions_;
};

}  // namespace tunectl::fortran
