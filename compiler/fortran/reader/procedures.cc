#include "base/hash.h"
#include "compiler/fortran/reader/tree_builder.h"

namespace tunectl::fortran {

using semantics::Scope;
using semantics::Symbol;

namespace {

/// As gfortran has it by default.
std::string linkersNameOf(const Symbol& procedure, const Scope& owner) {
  if (const std::string* bound = procedure.GetBindName()) return *bound;
  const std::string name = procedure.name().ToString();
  return owner.IsGlobal() ? name + '_' : "__" + owner.GetName()->ToString() + "_MOD_" + name;
}

}  // namespace

const Scope* unitAround(const Scope& scope) {
  if (scope.kind() == Scope::Kind::Subprogram || scope.kind() == Scope::Kind::MainProgram)
    return &scope;
  const bool isOutermost = scope.IsTopLevel() || scope.IsDerivedType();
  return isOutermost ? nullptr : unitAround(scope.parent());
}

void buildTree(Parsed& parsed, semantics::SemanticsContext& context) {
  TreeBuilder(parsed, context).run();
}

TreeBuilder::TreeBuilder(Parsed& parsed, semantics::SemanticsContext& context)
    : parsed_(parsed), context_(context) {
  tree_.add_procedures();
  tree_.add_statements();
  tree_.add_nodes();
  tree_.add_symbols();
  tree_.add_records();
}

void TreeBuilder::run() {
  for (const parser::CharBlock& statement : all_.statements) {
    order_.emplace(statement.begin(), &statement - all_.statements.data());
    parsed_.placeOf(statement.begin());
  }
  for (const parser::Name* use : all_.uses) {
    if (use->symbol == nullptr) missingModules_[&context_.FindScope(use->source)] = use->ToString();
  }
  for (const parser::Selector* selector : all_.selectors) {
    const parser::Name* root =
        Contents(*selector).names.empty() ? nullptr : Contents(*selector).names[0];
    if (root && root->symbol) selected_.insert(&root->symbol->GetUltimate());
  }
  for (const Unit& unit : all_.units) survey(unit);

  std::map<int, const Unit*> own;
  for (const Unit& unit : all_.units) {
    const Parsed::Place end = parsed_.placeOf(unit.last.begin());
    if (end.file == 0)
      own.emplace(unit.first.empty() ? 0 : parsed_.placeOf(unit.first.begin()).line, &unit);
  }
  for (const auto& [line, unit] : own) procedureOf(*unit);
  for (const auto& [line, unit] : own)
    addVisibleNames(scopeOf(*unit), *tree_.mutable_procedures(procedureOf(*unit)));
  for (const auto& [symbol, number] : symbols_) {
    const auto owner = procedures_.find(unitAround(symbol->owner()));
    if (owner != procedures_.end()) tree_.mutable_symbols(number)->set_procedure(owner->second);
  }
}

const Scope& TreeBuilder::scopeOf(const Unit& unit) const { return context_.FindScope(unit.last); }

void TreeBuilder::survey(const Unit& unit) {
  const auto note = [&](const Contents& contents, const Scope* user) {
    for (const parser::Name* name : contents.names) {
      if (name->symbol && unitAround(name->symbol->GetUltimate().owner()) != user)
        shared_.insert(&name->symbol->GetUltimate());
    }
  };
  const Contents declarations(*unit.declarations);
  note(declarations, &scopeOf(unit));
  note(Contents(*unit.body), &scopeOf(unit));
  for (const parser::StmtFunctionStmt* function : declarations.statementFunctions) {
    const Symbol* symbol = std::get<0>(function->t).symbol;
    if (symbol) note(Contents(std::get<2>(function->t)), symbol->scope());
  }
}

int TreeBuilder::procedureOf(const Symbol& callee) {
  const Symbol& symbol = callee.GetUltimate();
  if (semantics::IsDummy(symbol) || semantics::IsPointer(symbol)) return 0;
  for (const parser::StmtFunctionStmt* function : all_.statementFunctions) {
    if (std::get<0>(function->t).symbol == &symbol && symbol.scope()) return procedureOf(*function);
  }
  const bool isExternal =
      semantics::ClassifyProcedure(symbol) == semantics::ProcedureDefinitionClass::External &&
      symbol.GetBindName() == nullptr;
  for (const Unit& unit : all_.units) {
    const Scope& scope = scopeOf(unit);
    if (scope.kind() != Scope::Kind::Subprogram || scope.symbol() == nullptr) continue;
    if (scope.symbol() == &symbol || &scope == symbol.scope() ||
        (isExternal && scope.parent().IsGlobal() && scope.symbol()->name() == symbol.name()))
      return procedureOf(unit);
  }
  return 0;
}

tree::Procedure& TreeBuilder::addProcedure(const Scope& scope, const Symbol* symbol,
                                           parser::CharBlock first, parser::CharBlock last) {
  procedures_[&scope] = tree_.procedures_size();
  tree::Procedure& made = *tree_.add_procedures();
  const Parsed::Place end = parsed_.placeOf(last.end() - 1);
  made.set_name(symbol ? symbol->name().ToString() : "main");
  made.set_is_program(scope.kind() == Scope::Kind::MainProgram);
  made.set_file(end.file);
  made.set_first_line(first.empty() ? 1 : parsed_.placeOf(first.begin()).line);
  made.set_last_line(end.line);
  if (parsed_.doubtfulFiles.count(tree_.files(end.file).path()) > 0)
    made.set_obstacle("is in a module that several files define");
  const auto* details = symbol ? symbol->detailsIf<semantics::SubprogramDetails>() : nullptr;
  if (details == nullptr) return made;
  for (const Symbol* dummy : details->dummyArgs()) made.add_dummies(dummy ? symbolOf(*dummy) : 0);
  if (details->isFunction()) made.set_result(symbolOf(details->result()));
  if ((scope.parent().IsGlobal() || scope.parent().IsModule()) && !scope.parent().IsSubmodule()) {
    made.set_symbol(linkersNameOf(*symbol, scope.parent()));
    made.set_witness("tunectl_is_" +
                     sha256(parsed_.fingerprints[end.file] + made.symbol()).substr(0, 24));
    made.set_is_external(scope.parent().IsGlobal());
  }
  made.set_is_pure(semantics::IsPureProcedure(*symbol));
  made.set_is_elemental(semantics::IsElementalProcedure(*symbol));
  return made;
}

int TreeBuilder::procedureOf(const Unit& unit) {
  const Scope& scope = scopeOf(unit);
  if (procedures_.count(&scope) == 0) {
    tree::Procedure& made =
        addProcedure(scope, unit.name ? scope.symbol() : nullptr, unit.first, unit.last);
    if (Contents(*unit.declarations).hasEntry || Contents(*unit.body).hasEntry)
      made.set_obstacle("has an entry statement");
    *made.mutable_body() = bodyOf(*unit.body);
  }
  return procedures_.at(&scope);
}

int TreeBuilder::procedureOf(const parser::StmtFunctionStmt& function) {
  const parser::Name& name = std::get<0>(function.t);
  const Scope& scope = *name.symbol->scope();
  if (procedures_.count(&scope) == 0) {
    const parser::Expr& value = std::get<2>(function.t).thing;
    tree::Procedure& made = addProcedure(scope, name.symbol, name.source, value.source);
    made.set_is_pure(true);
    for (const int dummy : made.dummies())
      tree_.mutable_symbols(dummy)->set_intent(tree::Symbol::IN);
    const int result = add(tree::Node::NAME, made.name());
    tree_.mutable_nodes(result)->set_symbol(made.result());
    *tree_.mutable_nodes(result)->mutable_type() = tree_.symbols(made.result()).type();
    Statement holder;
    Statement& assignment = addInside(holder, Statement::ASSIGNMENT, name.source);
    assignment.add_nodes(result);
    assignment.add_nodes(nodeOf(value));
    *made.mutable_body() = holder.blocks(0);
  }
  return procedures_.at(&scope);
}

/// But for names that one of its constructs gives another meaning.
void TreeBuilder::addVisibleNames(const Scope& scope, tree::Procedure& procedure) {
  std::set<std::string> hidden;
  const std::function<void(const Scope&)> hide = [&](const Scope& outer) {
    for (const Scope& inner : outer.children()) {
      if (unitAround(inner) != &scope) continue;
      for (const auto& [name, symbol] : inner) {
        if (!symbol->has<semantics::HostAssocDetails>()) hidden.insert(name.ToString());
      }
      hide(inner);
    }
  };
  hide(scope);
  for (const Scope* around = &scope; !around->IsTopLevel(); around = &around->parent()) {
    for (const auto& [name, symbol] : *around) {
      if (!hidden.insert(name.ToString()).second) continue;
      const Symbol& ultimate = symbol->GetUltimate();
      if (symbols_.count(&ultimate) > 0 || semantics::FindCommonBlockContaining(ultimate))
        (*procedure.mutable_names())[symbolOf(ultimate)] = name.ToString();
    }
  }
}

}  // namespace tunectl::fortran
