#pragma once

#include "compiler/codegen/vectors/lanes.h"

namespace tunectl::codegen {

/// Straight-line code under construction, and what its variables hold of memory. A load of elements
/// that variables already hold becomes that variable, or a shuffle of two. Around a loop, the same
/// knowledge keeps accumulators and sliding windows in variables from one iteration to the next.
class Registers {
 public:
  /// Two accesses to an array of `unaliased` touch one element only where their subscripts differ
  /// by constants. Any other array is forgotten at a store.
  Registers(const Storage& storage, NameSet unaliased)
      : storage_(storage), unaliased_(std::move(unaliased)) {}

  const Storage& storage() const { return storage_; }
  Expr load(const Lanes& lanes);
  void store(const Lanes& lanes, const Expr& value);
  /// Stores just the lanes whose bits differ from those that were loaded.
  void storeChanged(const Lanes& lanes, const Expr& now, const Expr& before);
  /// A variable with that value, unless it is a leaf already.
  Expr bind(const Expr& value, const std::string& hint = "v");
  /// A new variable, which may be assigned again.
  Expr declareVariable(const Expr& value, const std::string& hint);
  /// What `body` emits is repeated until it breaks. Nothing is kept in variables across its ends.
  void emitEndlessLoop(const std::function<void()>& body);
  /// Adds code that accesses memory by itself; its arrays must not be among the unaliased.
  void emitOpaque(Stmt stmt);
  /// The same, for a value that reads memory by itself.
  Expr bindOpaque(const Expr& value);

  /// Has squares transposed, among what a trial run of the code to come has loaded and stored.
  void transposeAs(const Registers& trial);

  Block finish();

  /// A loop over `counter` from its present value to `last`, which must not be empty. `body` emits
  /// one iteration, and is called twice: to learn what is worth keeping, then for good.
  static Block loop(const Storage& storage, const NameSet& unaliased, const std::string& counter,
                    const Expr& first, const Expr& last,
                    const std::function<void(Registers&)>& body);

 private:
  struct Register {
    Expr variable;
    Lanes lanes;
    bool stored;
  };
  struct Slot {
    size_t holder;
    int lane;
  };
  /// Vectors that an iteration loads from one row, each a little behind the next or behind a store.
  struct Window {
    Lanes rearmost;
    std::vector<Lanes> grid;  ///< Side by side, from those that the iterations before leave.
    int carried;              ///< How many of them those are.
    int lead;                 ///< How far `rearmost` is ahead of the grid's first vector.
  };

  Expr bindBeforeCuts(const Expr& value, const std::string& hint);
  void remember(const Lanes& lanes, const Expr& variable, bool stored);
  void forget(const std::string& array);
  const Register* exactly(const Lanes& lanes) const;
  Expr shuffled(const Lanes& lanes, bool contiguous);
  void prepareToRead(const Lanes& lanes);
  Expr fromMemory(const Lanes& lanes);
  void toMemory(const Lanes& lanes, const Expr& value);
  void changesToMemory(const Lanes& lanes, const Expr& now, const Expr& before);
  /// Notes the store. False if it waits until after the loop.
  bool noteStore(const Lanes& lanes, const Expr& variable);
  Expr loadSquare(const Lanes& column);
  void storeInSquare(const Lanes& column, const Expr& value);
  /// Stores the waiting columns that share an element with these lanes.
  void flush(const Lanes& lanes);
  /// By the constant in their last subscript.
  using Row = std::map<int64_t, Lanes>;
  std::vector<Window> windowsAlong(const std::string& counter) const;
  static void addWindows(const Row& loads, const Row& stores, int64_t step,
                         std::vector<Window>& windows);
  bool worthCarrying(const Lanes& next) const;
  bool isApartFromOthers(const Lanes& lanes) const;

  const Storage& storage_;
  NameSet unaliased_;
  Block code_;
  int variables_ = 0;
  std::vector<Register> registers_;
  std::map<Expr, Slot, ir::ExprLess> known_;  ///< By element.
  std::vector<Lanes> exposed_;                ///< Loads that had to go to memory.
  LanesSet accessed_;
  LanesSet stored_;
  LanesSet changed_;   ///< Those of `stored_` that are stored only where they change.
  LanesSet deferred_;  ///< Stores that wait until after the loop.
  std::map<Lanes, Square, LanesLess> loadedSquares_;
  std::map<Lanes, Square, LanesLess> storedSquares_;
  std::map<Lanes, Expr, LanesLess> waiting_;  ///< Stores that wait for the rest of their square.
  std::map<Lanes, std::vector<Lanes>, LanesLess> sources_;  ///< What a load is shuffled from.
  /// Where in the code a store stands that nothing has read since.
  std::map<Lanes, std::pair<size_t, size_t>, LanesLess> unread_;
};

}  // namespace tunectl::codegen
