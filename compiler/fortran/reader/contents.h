#pragma once

#include <flang/Parser/parse-tree-visitor.h>
#include <flang/Parser/parse-tree.h>

#include <vector>

namespace tunectl::fortran {

namespace parser = Fortran::parser;
namespace semantics = Fortran::semantics;

/// A function, a subroutine or a main program.
struct Unit {
  const parser::Name* name;  ///< Null for a program without one.
  parser::CharBlock first;
  parser::CharBlock last;
  const parser::SpecificationPart* declarations;
  const parser::Block* body;
};

/// All that is ever asked of a part of the parse tree, since each visitor takes long to compile.
struct Contents {
  using LoopEnd = parser::Statement<Fortran::common::Indirection<parser::EndDoStmt>>;
  enum class Reach : uint8_t { All, UpToBlocks };

  template <typename Part>
  explicit Contents(const Part& part, Reach reach = Reach::All) : reach(reach) {
    parser::Walk(part, *this);
  }

  // NOLINTBEGIN(readability-identifier-naming): Flang's walk calls these.
  template <typename Part>
  bool Pre(const Part& /*part*/) {
    return true;
  }
  template <typename Part>
  void Post(const Part& /*part*/) {}

  template <typename Part>
  bool Pre(const parser::Statement<Part>& statement) {
    if (!statement.source.empty()) statements.push_back(statement.source);
    return true;
  }
  bool Pre(const parser::Block& block) {
    blocks.push_back(&block);
    return reach == Reach::All;
  }
  void Post(const parser::Name& name) { names.push_back(&name); }
  void Post(const parser::Label& label) { labels.push_back(static_cast<int>(label)); }
  void Post(const parser::UseStmt& use) { uses.push_back(&use.moduleName); }
  void Post(const parser::ProcedureDesignator& callee) {
    if (const auto* name = std::get_if<parser::Name>(&callee.u)) called.push_back(name);
  }
  void Post(const parser::ModuleStmt& module) { modules.push_back(&module.v); }
  void Post(const parser::ParentIdentifier& parent) { uses.push_back(&std::get<0>(parent.t)); }
  void Post(const parser::StmtFunctionStmt& function) { statementFunctions.push_back(&function); }
  void Post(const parser::Selector& selector) { selectors.push_back(&selector); }
  void Post(const parser::ExecutableConstruct& construct) {
    if (std::holds_alternative<LoopEnd>(construct.u)) loopEnds.push_back(&construct);
  }
  void Post(const parser::EntryStmt& /*entry*/) { hasEntry = true; }
  void Post(const parser::MainProgram& program) {
    const auto& head = std::get<0>(program.t);
    addUnit(head ? &head->statement.v : nullptr, head ? head->source : parser::CharBlock(),
            program);
  }
  void Post(const parser::FunctionSubprogram& function) {
    const auto& head = std::get<0>(function.t);
    addUnit(&std::get<parser::Name>(head.statement.t), head.source, function);
  }
  void Post(const parser::SubroutineSubprogram& subroutine) {
    const auto& head = std::get<0>(subroutine.t);
    addUnit(&std::get<parser::Name>(head.statement.t), head.source, subroutine);
  }
  void Post(const parser::SeparateModuleSubprogram& procedure) {
    const auto& head = std::get<0>(procedure.t);
    addUnit(&head.statement.v, head.source, procedure);
  }
  // NOLINTEND(readability-identifier-naming)

  template <typename Part>
  void addUnit(const parser::Name* name, parser::CharBlock first, const Part& part) {
    units.push_back(
        {name, first, std::get<4>(part.t).source, &std::get<1>(part.t), &std::get<2>(part.t).v});
  }

  Reach reach;
  std::vector<parser::CharBlock> statements;
  std::vector<const parser::Block*> blocks;
  std::vector<const parser::Name*> names;
  std::vector<int> labels;                  ///< That are named, as opposed to defined.
  std::vector<const parser::Name*> called;  ///< Until names are resolved, arrays too.
  std::vector<const parser::Name*> uses;
  std::vector<const parser::Name*> modules;
  std::vector<const parser::StmtFunctionStmt*> statementFunctions;
  std::vector<const parser::Selector*> selectors;
  std::vector<const parser::ExecutableConstruct*> loopEnds;
  std::vector<Unit> units;
  bool hasEntry = false;
};

}  // namespace tunectl::fortran
