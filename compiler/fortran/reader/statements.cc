#include "compiler/fortran/reader/tree_builder.h"

namespace tunectl::fortran {
namespace {

template <typename Part, typename... Kinds>
constexpr bool kIsOneOf = (std::is_same_v<Part, Kinds> || ...);

std::string nameIn(const std::optional<parser::Name>& name) { return name ? name->ToString() : ""; }

template <typename Part>
constexpr const char* kWhyLeft =
    kIsOneOf<Part, parser::PrintStmt, parser::WriteStmt, parser::ReadStmt, parser::OpenStmt,
             parser::CloseStmt, parser::InquireStmt, parser::FlushStmt, parser::RewindStmt,
             parser::BackspaceStmt, parser::EndfileStmt, parser::WaitStmt, parser::PauseStmt>
        ? "the loops do input or output"
    : kIsOneOf<Part, parser::AllocateStmt, parser::DeallocateStmt> ? "the loops allocate or free"
    : kIsOneOf<Part, parser::PointerAssignmentStmt, parser::NullifyStmt> ? "the loops set a pointer"
    : kIsOneOf<Part, parser::ComputedGotoStmt, parser::AssignedGotoStmt, parser::ArithmeticIfStmt>
        ? "a jump has several targets"
    : kIsOneOf<Part, parser::AssociateConstruct, parser::SelectTypeConstruct,
               parser::SelectRankConstruct>
        ? "a construct among the loops gives data other names"
    : kIsOneOf<Part, parser::SyncAllStmt, parser::SyncImagesStmt, parser::SyncMemoryStmt,
               parser::SyncTeamStmt, parser::LockStmt, parser::UnlockStmt, parser::EventPostStmt,
               parser::EventWaitStmt, parser::CriticalConstruct, parser::ChangeTeamConstruct>
        ? "the loops wait for the other images of a coarray"
        : "a statement is of a kind that tunectl does not take";

}  // namespace

tree::Block TreeBuilder::bodyOf(const parser::Block& block) { return blockOf(block); }

template <typename Parts>
tree::Block TreeBuilder::blockOf(const Parts& parts) {
  tree::Block block;
  for (const auto& part : parts) {
    if (const int statement = statementOf(part)) block.add_statements(statement);
  }
  return block;
}

/// 0 for a directive, which is read from the text.
template <typename Part>
int TreeBuilder::statementOf(const Part& part) {
  const std::vector<parser::CharBlock> sources = Contents(part).statements;
  if (sources.empty()) return 0;
  const int number = tree_.statements_size();
  Statement& made = *tree_.add_statements();
  const Parsed::Place first = parsed_.placeOf(sources.front().begin());
  const Parsed::Place last = parsed_.placeOf(sources.back().end() - 1);
  made.set_first_line(first.line);
  made.set_last_line(last.line);
  const size_t before = order_.at(sources.front().begin());
  const size_t after = order_.at(sources.back().begin()) + 1;
  const auto isApart = [&](const char* character, Parsed::Place from) {
    const Parsed::Place other = parsed_.placeOf(character);
    return from.line > 0 && other.line > 0 && (other.file != from.file || other.line != from.line);
  };
  made.set_starts_line(before == 0 || isApart(all_.statements[before - 1].end() - 1, first));
  made.set_ends_line(isApart(all_.statements.at(after).begin(), last));
  fill(part, made);
  return number;
}

tree::Statement& TreeBuilder::addInside(Statement& outer, Statement::Kind kind,
                                        parser::CharBlock source) {
  outer.add_blocks()->add_statements(tree_.statements_size());
  Statement& made = *tree_.add_statements();
  made.set_kind(kind);
  made.set_first_line(source.empty() ? outer.first_line() : parsed_.placeOf(source.begin()).line);
  made.set_last_line(std::max(made.first_line(), outer.last_line()));
  return made;
}

template <typename Part>
void TreeBuilder::fillOther(const Part& part, const std::string& cause, Statement& made) {
  const Contents contents(part, Contents::Reach::UpToBlocks);
  made.set_kind(Statement::OTHER);
  made.add_nodes(unknown(cause, contents));
  made.mutable_targets()->Add(contents.labels.begin(), contents.labels.end());
  for (const parser::Block* block : contents.blocks) *made.add_blocks() = blockOf(*block);
}

template <typename Part>
void TreeBuilder::fill(const parser::Statement<Part>& part, Statement& made) {
  // Only input and output name the label of a format.
  if (!std::is_same_v<Part, Indirection<parser::FormatStmt>>)
    made.set_label(part.label.value_or(0));
  fill(part.statement, made);
}

template <typename Part>
void TreeBuilder::fill(const Part& part, Statement& made) {
  if constexpr (kIsOneOf<Part, parser::ExecutionPartConstruct, parser::ExecutableConstruct,
                         parser::ActionStmt, parser::WhereBodyConstruct,
                         parser::ForallBodyConstruct, parser::ForallAssignmentStmt>) {
    std::visit([&](const auto& inner) { this->fill(inner, made); }, part.u);
  } else if constexpr (kIsOneOf<Part, parser::ContinueStmt, parser::FormatStmt>) {
    made.set_kind(Statement::NOTHING);
  } else if constexpr (kIsOneOf<Part, parser::ExitStmt, parser::CycleStmt>) {
    made.set_kind(std::is_same_v<Part, parser::ExitStmt> ? Statement::EXIT : Statement::CYCLE);
    made.set_name(nameIn(part.v));
  } else if constexpr (std::is_same_v<Part, parser::GotoStmt>) {
    made.set_kind(Statement::GOTO);
    made.add_targets(part.v);
  } else if constexpr (kIsOneOf<Part, parser::ReturnStmt, parser::StopStmt>) {
    made.set_kind(std::is_same_v<Part, parser::StopStmt> ? Statement::STOP : Statement::RETURN);
    made.add_nodes(unknown("", Contents(part)));
  } else {
    fillOther(part, kWhyLeft<Part>, made);
  }
}

void TreeBuilder::fill(const parser::AssignmentStmt& assignment, Statement& made) {
  const evaluate::GenericAssignmentWrapper* resolved = assignment.typedAssignment.get();
  if (resolved && resolved->v && std::holds_alternative<evaluate::ProcedureRef>(resolved->v->u))
    return fillOther(assignment, "an assignment is a procedure of the program's", made);
  made.set_kind(Statement::ASSIGNMENT);
  made.add_nodes(nodeOf(std::get<0>(assignment.t)));
  made.add_nodes(nodeOf(std::get<1>(assignment.t)));
}

void TreeBuilder::fill(const parser::CallStmt& call, Statement& made) {
  const std::vector<int> labels = Contents(call).labels;
  made.set_kind(Statement::CALL);
  made.add_nodes(nodeOf(call.call, call.typedCall.get()));
  if (tree_.nodes(made.nodes(0)).kind() == tree::Node::UNKNOWN)
    made.mutable_targets()->Add(labels.begin(), labels.end());
}

void TreeBuilder::fill(const parser::IfStmt& branch, Statement& made) {
  const auto& [condition, action] = branch.t;
  made.set_kind(Statement::IF);
  made.add_nodes(nodeIn(condition));
  fill(action.statement, addInside(made, Statement::OTHER, action.source));
}

void TreeBuilder::fill(const parser::IfConstruct& branches, Statement& made) {
  const auto& [head, block, others, otherwise, end] = branches.t;
  made.set_kind(Statement::IF);
  made.set_label(head.label.value_or(0));
  made.add_nodes(nodeIn(std::get<1>(head.statement.t)));
  *made.add_blocks() = blockOf(block);
  Statement* last = &made;
  for (const auto& other : others) {
    last = &addInside(*last, Statement::IF, std::get<0>(other.t).source);
    last->add_nodes(nodeIn(std::get<0>(std::get<0>(other.t).statement.t)));
    *last->add_blocks() = blockOf(std::get<1>(other.t));
  }
  if (otherwise) *last->add_blocks() = blockOf(std::get<1>(otherwise->t));
}

/// As a chain of branches.
void TreeBuilder::fill(const parser::CaseConstruct& choice, Statement& made) {
  const auto& [head, cases, end] = choice.t;
  made.set_label(head.label.value_or(0));
  const int subject = nodeIn(std::get<1>(head.statement.t));
  if (tree_.nodes(subject).type().category() != tree::Type::INTEGER ||
      tree_.nodes(subject).kind() == tree::Node::CALL || cases.empty())
    return fillOther(choice, "a select case is not on an integer", made);
  const auto logical = [&](const char* text, int left, int right) {
    if (left == 0 || right == 0) return left + right;
    const int node = add(tree::Node::OPERATOR, text, {left, right});
    tree_.mutable_nodes(node)->mutable_type()->set_category(tree::Type::LOGICAL);
    tree_.mutable_nodes(node)->mutable_type()->set_kind(4);
    return node;
  };
  const auto compared = [&](const char* text, const auto& value) {
    const int node = nodeIn(value);
    return node == 0 ? 0 : logical(text, subject, node);
  };
  Statement* last = nullptr;
  const parser::Block* otherwise = nullptr;
  for (const auto& one : cases) {
    const auto& [test, block] = one.t;
    const auto* values = std::get_if<0>(&std::get<0>(test.statement.t).u);
    if (values == nullptr) {
      otherwise = &block;
      continue;
    }
    int condition = 0;
    for (const parser::CaseValueRange& value : *values) {
      const auto* range = std::get_if<parser::CaseValueRange::Range>(&value.u);
      condition = logical(
          ".or.", condition,
          range ? logical(".and.", compared(">=", range->lower), compared("<=", range->upper))
                : compared("==", std::get<0>(value.u)));
    }
    last = last ? &addInside(*last, Statement::IF, test.source) : &made;
    last->set_kind(Statement::IF);
    last->add_nodes(condition);
    *last->add_blocks() = blockOf(block);
  }
  if (last == nullptr) made.set_kind(Statement::BLOCK);
  if (otherwise) *(last ? last : &made)->add_blocks() = blockOf(*otherwise);
}

void TreeBuilder::fill(const parser::WhereStmt& masked, Statement& made) {
  made.set_kind(Statement::WHERE);
  made.add_nodes(nodeIn(std::get<0>(masked.t)));
  fill(std::get<1>(masked.t), addInside(made, Statement::OTHER, {}));
}

void TreeBuilder::fill(const parser::WhereConstruct& masked, Statement& made) {
  const auto& [head, block, others, otherwise, end] = masked.t;
  made.set_kind(Statement::WHERE);
  made.set_label(head.label.value_or(0));
  made.add_nodes(nodeIn(std::get<1>(head.statement.t)));
  *made.add_blocks() = blockOf(block);
  Statement* last = &made;
  for (const auto& other : others) {
    last = &addInside(*last, Statement::WHERE, std::get<0>(other.t).source);
    last->add_nodes(nodeIn(std::get<0>(std::get<0>(other.t).statement.t)));
    *last->add_blocks() = blockOf(std::get<1>(other.t));
  }
  if (otherwise) *last->add_blocks() = blockOf(std::get<1>(otherwise->t));
}

void TreeBuilder::fill(const parser::DoConstruct& loop, Statement& made) {
  const auto& [head, block, end] = loop.t;
  const std::optional<parser::LoopControl>& control = loop.GetLoopControl();
  made.set_label(head.label.value_or(0));
  made.set_name(nameIn(std::get<0>(head.statement.t)));
  if (loop.IsDoNormal()) {
    const auto& bounds = std::get<parser::LoopControl::Bounds>(control->u);
    made.set_kind(Statement::DO);
    for (const int node : {nodeOf(bounds.name.thing), nodeIn(bounds.lower), nodeIn(bounds.upper),
                           nodeIn(bounds.step)})
      made.add_nodes(node);
  } else if (loop.IsDoConcurrent()) {
    const auto& [header, localities] = std::get<parser::LoopControl::Concurrent>(control->u).t;
    if (!localities.empty()) return fillOther(loop, "a do concurrent says what is local", made);
    made.set_kind(Statement::CONCURRENT);
    fill(header, made);
  } else {
    made.set_kind(Statement::WHILE);
    made.add_nodes(control ? nodeIn(std::get<parser::ScalarLogicalExpr>(control->u)) : 0);
  }
  tree::Block& body = *made.add_blocks() = blockOf(block);
  if (!end.label) return;
  body.add_statements(tree_.statements_size());
  Statement& target = *tree_.add_statements();
  target.set_kind(Statement::NOTHING);
  target.set_label(*end.label);
  target.set_first_line(made.last_line());
  target.set_last_line(made.last_line());
}

void TreeBuilder::fill(const parser::ConcurrentHeader& header, Statement& made) {
  for (const parser::ConcurrentControl& control : std::get<1>(header.t)) {
    const auto& [index, first, last, step] = control.t;
    for (const int node : {nodeOf(index), nodeIn(first), nodeIn(last), nodeIn(step)})
      made.add_nodes(node);
  }
  made.add_nodes(nodeIn(std::get<2>(header.t)));
}

void TreeBuilder::fill(const parser::ForallStmt& loop, Statement& made) {
  made.set_kind(Statement::FORALL);
  fill(std::get<0>(loop.t), made);
  fill(std::get<1>(loop.t).statement, addInside(made, Statement::OTHER, {}));
}

void TreeBuilder::fill(const parser::ForallConstruct& loop, Statement& made) {
  const auto& [head, block, end] = loop.t;
  made.set_kind(Statement::FORALL);
  made.set_label(head.label.value_or(0));
  fill(std::get<1>(head.statement.t), made);
  *made.add_blocks() = blockOf(block);
}

void TreeBuilder::fill(const parser::BlockConstruct& block, Statement& made) {
  const auto& [head, declarations, body, end] = block.t;
  made.set_kind(Statement::BLOCK);
  made.set_label(head.label.value_or(0));
  made.add_nodes(unknown("", Contents(declarations)));
  for (const auto& [name, symbol] : context_.FindScope(end.source)) {
    if (context_.FindScope(end.source).kind() == semantics::Scope::Kind::BlockConstruct &&
        &symbol->GetUltimate() == &*symbol)
      made.add_locals(symbolOf(*symbol));
  }
  *made.add_blocks() = blockOf(body);
}

}  // namespace tunectl::fortran
