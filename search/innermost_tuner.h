#pragma once

#include "search/rules.h"

namespace tunectl::search {

/// Of one of IOUB's tilings, in the better of its two forms.
struct TilingEstimate {
  double cycles;
  bool streams;  ///< Whether that leaves its innermost tile loop whole.
};

/// One run of the rules on perfectly nested loops. Loops are places in the chain as it stood at the
/// start.
class InnermostTuner {
 public:
  InnermostTuner(RuleContext& context, const std::vector<LoopName>& chain);
  void run();

 private:
  // innermost_rules.cc
  Chooser& chooser() const { return context_.chooser; }
  const Analysis& analyse() const;
  void chooseRegisterTile();
  bool isTiled(int loop) const;
  void alignStrips();
  void separateStatements();
  void widenRows();
  void stagger(int64_t loop, int64_t offset);
  bool stripEach(int64_t loop, const std::string& step, const std::string& arguments);
  void makeRegisterTile();
  void makeLanes();
  std::vector<analysis::NestLoop> nestOf(std::vector<analysis::NestLoop> tiles,
                                         const std::vector<int>& order) const;
  Cost costOfNest(std::vector<analysis::NestLoop> nest,
                  const std::vector<const Family*>& packed) const;

  // tiling_rules.cc
  std::pair<int, int> longestBand() const;
  bool worksInPlace() const;
  bool onlyStreams() const;
  void tileInCubes(int first, int last);
  void tileForStages();
  void tileForCaches();
  int streamableLoop(const analysis::Tiling& tiling, int first) const;
  double cyclesOf(const analysis::Tiling& tiling, int first, int streaming) const;
  TilingEstimate estimate(const analysis::Tiling& tiling, int first) const;
  int64_t evenSize(int loop, int64_t solved) const;
  void chooseSize(int loop, int64_t solved, const char* what,
                  std::vector<std::pair<int, int64_t>>& sizes);
  std::vector<int> orderWith(int streaming) const;
  void orderLoops(int streaming);
  void applyTiles(const std::vector<std::pair<int, int64_t>>& sizes);

  // storage_rules.cc
  void addHints();
  void addStages();
  void addPacks();
  bool tryCopy(const char* step, int statement, const std::string& name, int depth);

  RuleContext& context_;
  Draft& draft_;
  const std::vector<LoopName>& chain_;
  int main_;
  std::vector<int> statements_;
  std::string key_;
  size_t depthOutside_ = draft_.outside(chain_[0]).size();
  const Analysis& analysis_;
  const Profile& profile_;
  std::map<int, std::vector<std::string>> names_;  ///< What each statement calls the loops.
  RegisterTile tile_;
  std::vector<int64_t> granules_;
  std::vector<int> order_;                 ///< Of the loops inside a tile.
  std::vector<analysis::NestLoop> tiles_;  ///< The tile loops, outermost first.
  std::vector<const Family*> packed_;
};

}  // namespace tunectl::search
