#include "compiler/fortran/passages/reference.h"

#include <fmt/format.h>

#include <ranges>

#include "base/hash.h"
#include "compiler/ir/lists.h"

namespace tunectl::fortran {
namespace {

using Words = std::vector<std::string>;

// No name may hide an intrinsic, nor one of an inlined procedure hide one of the passage.
std::string nameOf(const Variable* variable) { return "v_" + variable->name; }
std::string nameOf(const Symbol& symbol) { return "h_" + symbol.name().substr(0, 60); }

std::string listed(const Words& words) { return fmt::to_string(fmt::join(words, ", ")); }
std::string inParentheses(const Words& words) {
  return words.empty() ? "" : '(' + listed(words) + ')';
}

/// A lower bound that C has no use for may as well be 1, and so may such a last extent.
Index inReference(const Index& index, const Signature& signature) {
  return index.replaced([&](const std::string& name) {
    return signature.takes(name) ? Index::term("v_" + name) : 1;
  });
}

class Printer {
 public:
  Printer(const Tree& tree, const Translator& translator, const Signature& signature)
      : tree_(tree), translator_(translator), signature_(signature) {}

  Reference run(Statements run) {
    Scope scope = {&translator_.root()};
    add(scope, run);
    for (const Variable& variable : translator_.variables().all())
      addDeclarationsInFortran(tree_, variable.type, types_);
    const std::string declarations = declarationsOfLoops() + ownDeclarations(scope) + copiesIn();
    std::string ending;
    for (const Variable* result : signature_.results)
      ending += fmt::format("v_{} = {}\n", resultNameOf(*result), nameOf(result));
    const std::string inside =
        fmt::format("{}{}contains\n{}", fmt::join(scope.lines, ""), ending, helpers_);
    const std::string entry =
        fmt::format("tunectl_reference_{:.12}", sha256(declarations + inside));
    // Through the pointer, the loops are called as from another file.
    const std::string head = fmt::format(
        "module {0}_module\nimplicit none\n{1}"
        "procedure(tunectl_loops), pointer :: tunectl_callee => tunectl_loops\ncontains\n"
        "subroutine {0}({2}) bind(C)\n{3}call tunectl_callee({2})\nend subroutine\n"
        "subroutine tunectl_loops({2})\n{4}",
        entry, fmt::join(types_, ""), listed(parameters()), declarationsOfEntry(), declarations);
    Reference made = {head + inside + "end subroutine\nend module\n", entry};
    const int before = static_cast<int>(std::ranges::count(head, '\n'));
    for (const auto& [statement, lines] : lines_)
      made.lines[statement] = {lines.first + before, lines.second + before};
    return made;
  }

 private:
  struct Scope {
    const Frame* frame;
    Words lines;
    std::map<std::string, const Symbol*> own;
  };

  static std::string givenNameOf(const Variable* value) {
    return value->isWritten ? "given_" + value->name : nameOf(value);
  }

  Words parameters() const {
    Words names = mapped(signature_.values, givenNameOf);
    for (const Variable* result : signature_.results) names.push_back("v_" + resultNameOf(*result));
    for (const Variable* memory : signature_.memories) names.push_back(nameOf(memory));
    return names;
  }

  std::string declared(const Type& type, const std::string& attributes, const std::string& name,
                       const Words& shape = {}) const {
    return fmt::format("{}{} :: {}{}\n", spelledInFortran(tree_, type), attributes, name,
                       inParentheses(shape));
  }

  std::string scalarParameters() const {
    std::string text;
    for (const Variable* value : signature_.values)
      text += declared(value->type, "", givenNameOf(value));
    for (const Variable* result : signature_.results)
      text += declared(result->type, "", "v_" + resultNameOf(*result));
    return text;
  }

  Words explicitShapeOf(const Variable& array, bool isOpenEnded) const {
    return mapped(array.dimensions, [&](const Dimension& dimension) {
      const Index lower = inReference(dimension.lower, signature_);
      const bool isOpen =
          isOpenEnded && &dimension == &array.dimensions.back() && !array.isBounded();
      return lower.text() + ':' +
             (isOpen ? "*"
                     : (lower + inReference(dimension.extent.value_or(1), signature_) - 1).text());
    });
  }

  std::string declarationsOfEntry() const {
    std::string text = scalarParameters();
    for (const Variable* memory : signature_.memories)
      text += declared(memory->type, ", target", nameOf(memory), explicitShapeOf(*memory, false));
    return text;
  }

  std::string declarationsOfLoops() const {
    std::string text = scalarParameters();
    for (const Variable* memory : signature_.memories) {
      const Symbol::Form form = memory->symbol->form();
      Words shape = explicitShapeOf(*memory, true);
      std::string attributes = memory->isAliased ? ", target" : "";
      if (form >= Symbol::ASSUMED_SHAPE && !shape.empty()) {
        for (std::string& bounds : shape) bounds.erase(bounds.find(':') + 1);
        if (form == Symbol::ALLOCATABLE || memory->symbol->is_contiguous())
          attributes += ", contiguous";
      }
      text += declared(memory->type, attributes, nameOf(memory), shape);
    }
    for (const Variable* value : signature_.values) {
      if (value->isWritten) text += declared(value->type, "", nameOf(value));
    }
    for (const Variable* local : signature_.locals)
      text += declared(local->type, "", nameOf(local), explicitShapeOf(*local, false));
    for (const Variable* table : signature_.tables) {
      text += declared(table->type, ", parameter", nameOf(table), explicitShapeOf(*table, false));
      const Words counts =
          mapped(table->dimensions, [](const Dimension& one) { return one.extent->text(); });
      const std::string elements = listed(elementsInFortran(*table->value, table->type));
      text.insert(text.size() - 1,
                  counts.empty() ? " = " + elements
                                 : fmt::format(" = reshape([{}], [{}])", elements, listed(counts)));
    }
    return text;
  }

  std::string copiesIn() const {
    std::string text;
    for (const Variable* value : signature_.values) {
      if (value->isWritten) text += fmt::format("{} = {}\n", nameOf(value), givenNameOf(value));
    }
    return text;
  }

  std::string ownDeclarations(Scope& scope) {
    static const Words intents = {"", ", intent(in)", ", intent(out)", ", intent(inout)",
                                  ", value"};
    std::string scalars;
    std::string arrays;
    // Bounds name only dummies, which are all there already.
    for (const auto& [name, symbol] : std::map(scope.own)) {
      const Words shape = mapped(symbol->shape(), [&](const Symbol::Bounds& bounds) {
        const char* open = symbol->form() == Symbol::ASSUMED_SIZE ? "*" : "";
        return textOf(scope, bounds.lower()) + ':' +
               (bounds.upper() != 0 ? textOf(scope, bounds.upper()) : open);
      });
      addDeclarationsInFortran(tree_, symbol->type(), types_);
      const std::string text = declared(
          symbol->type(),
          intents.at(symbol->intent()) + (symbol->is_optional() ? ", optional" : ""), name, shape);
      // An automatic array may have the size of a dummy.
      if (shape.empty()) scalars += text;
      if (!shape.empty())
        arrays.insert(symbol->form() == Symbol::ASSUMED_SHAPE ? 0 : arrays.size(), text);
    }
    return scalars + arrays;
  }

  /// Calls of one procedure share it, where their variables are the same.
  std::string helperFor(const Frame& frame) {
    const tree::Procedure& procedure = tree_.procedures(frame.procedure);
    Scope scope = {&frame};
    Words dummies;
    for (const int dummy : procedure.dummies()) {
      if (!frame.substitutes.contains(dummy)) dummies.push_back(declare(scope, dummy));
    }
    const std::string result =
        procedure.result() != 0 ? " result(" + declare(scope, procedure.result()) + ')' : "";
    add(scope, statementsOf(procedure.body()));
    const std::string rest = fmt::format("({}){}\n{}{}", listed(dummies), result,
                                         ownDeclarations(scope), fmt::join(scope.lines, ""));
    const auto [known, isNew] =
        helperNames_.emplace(rest, fmt::format("tunectl_helper{}", helperNames_.size()));
    const char* kind = result.empty() ? "subroutine" : "function";
    const char* purity = procedure.is_pure() ? "pure" : procedure.is_elemental() ? "impure" : "";
    if (isNew)
      helpers_ +=
          fmt::format("{} {} {} {}{}end {}\n", purity, procedure.is_elemental() ? "elemental" : "",
                      kind, known->second, rest, kind);
    return known->second;
  }

  std::string declare(Scope& scope, int symbol) const {
    return scope.own.emplace(nameOf(tree_.symbols(symbol)), &tree_.symbols(symbol)).first->first;
  }

  /// gfortran fuses nothing across parentheses, nor across the call of a procedure in another file.
  std::string callOf(Scope& scope, int number) {
    const Node& call = tree_.nodes(number);
    const Frame& callee = *scope.frame->callees.at(number);
    const tree::Procedure& procedure = tree_.procedures(callee.procedure);
    const bool isApart = procedure.file() != tree_.procedures(scope.frame->procedure).file();
    Words arguments;
    for (int k = 0; k < call.operands_size(); ++k) {
      if (callee.substitutes.contains(procedure.dummies(k))) continue;
      const std::string text = textOf(scope, call.operands(k));
      arguments.push_back(isApart && !isDesignator(tree_.nodes(call.operands(k))) ? '(' + text + ')'
                                                                                  : text);
    }
    const std::string text = fmt::format("{}({})", helperFor(callee), listed(arguments));
    return isApart && procedure.result() != 0 ? '(' + text + ')' : text;
  }

  std::string textOf(Scope& scope, int number) {
    const Node& node = tree_.nodes(number);
    if (number == 0) return "";
    if (scope.frame->variables.contains(number)) return nameOf(scope.frame->variables.at(number));
    if (isFolded(tree_, node)) return elementsInFortran(node.value(), node.type()).at(0);
    if (node.kind() == Node::NAME) return declare(scope, node.symbol());
    if (node.kind() == Node::CALL) return callOf(scope, number);
    Words operands = mapped(node.operands(), [&](int operand) { return textOf(scope, operand); });
    switch (node.kind()) {
      case Node::COMPONENT: return operands[0] + '%' + fieldNameOf(tree_.symbols(node.symbol()));
      case Node::ELEMENT:
        return operands[0] + inParentheses({operands.begin() + 1, operands.end()});
      case Node::RANGE:
        return operands[0] + ':' + operands[1] + (operands[2].empty() ? "" : ':' + operands[2]);
      case Node::INTRINSIC:
        for (int k = 0; k < node.keywords_size(); ++k)
          operands[k].insert(0, node.keywords(k).empty() ? "" : node.keywords(k) + '=');
        return node.text() + inParentheses(operands);
      default:
        if (node.text() == "()" || node.text() == ",") return inParentheses(operands);
        return operands.size() == 1 ? node.text() + operands[0]
                                    : operands[0] + ' ' + node.text() + ' ' + operands[1];
    }
  }

  std::string headerOf(Scope& scope, const Statement& loop) {
    const Words nodes = mapped(loop.nodes(), [&](int node) { return textOf(scope, node); });
    Words parts;
    for (size_t k = 0; k + 1 < nodes.size(); k += 4)
      parts.push_back(fmt::format("{} = {}:{}{}{}", nodes[k], nodes[k + 1], nodes[k + 2],
                                  nodes[k + 3].empty() ? "" : ":", nodes[k + 3]));
    if (!nodes.back().empty()) parts.push_back(nodes.back());
    return inParentheses(parts);
  }

  void add(Scope& scope, Statements statements) {
    for (const int number : statements) {
      const Statement& statement = tree_.statements(number);
      if (statement.label() != 0)
        scope.lines.push_back(fmt::format("{} continue\n", statement.label()));
      const int first = static_cast<int>(scope.lines.size()) + 1;
      if (translator_.parallelLoops().contains(number)) {
        std::string directive = "!$omp parallel do";
        for (const auto& [opening, variables] : translator_.parallelLoops().at(number))
          directive += fmt::format(
              " {}{})", opening,
              listed(mapped(variables, [](const Variable* one) { return nameOf(one); })));
        scope.lines.push_back(directive + '\n');
      }
      add(scope, statement);
      if (scope.frame->depth == 0) lines_[number] = {first, scope.lines.size()};
    }
  }

  void addConstruct(Scope& scope, const Statement& statement, const std::string& head,
                    const std::string& kind) {
    const std::string& name = statement.name();
    scope.lines.push_back((name.empty() ? "" : "c_" + name + ": ") + head + '\n');
    for (const tree::Block& block : statement.blocks()) {
      if (&block != &statement.blocks(0))
        scope.lines.emplace_back(kind == "where" ? "elsewhere\n" : "else\n");
      if (kind == "if" && stops(tree_, block)) {
        scope.lines.emplace_back("error stop\n");
      } else {
        add(scope, statementsOf(block));
      }
    }
    scope.lines.push_back("end " + kind + (name.empty() ? "" : " c_" + name) + '\n');
  }

  void add(Scope& scope, const Statement& statement) {
    const auto node = [&](int k) { return textOf(scope, statement.nodes(k)); };
    const auto line = [&](const std::string& text) { scope.lines.push_back(text + '\n'); };
    const std::string construct = statement.name().empty() ? "" : " c_" + statement.name();
    switch (statement.kind()) {
      case Statement::ASSIGNMENT: return line(node(0) + " = " + node(1));
      case Statement::CALL: return line("call " + node(0));
      case Statement::EXIT: return line("exit" + construct);
      case Statement::CYCLE: return line("cycle" + construct);
      case Statement::GOTO: return line(fmt::format("go to {}", statement.targets(0)));
      case Statement::RETURN: return line("return");
      case Statement::IF: return addConstruct(scope, statement, "if (" + node(0) + ") then", "if");
      case Statement::WHERE:
        return addConstruct(scope, statement, "where (" + node(0) + ')', "where");
      case Statement::FORALL:
        return addConstruct(scope, statement, "forall " + headerOf(scope, statement), "forall");
      case Statement::CONCURRENT:
        return addConstruct(scope, statement, "do concurrent " + headerOf(scope, statement), "do");
      case Statement::WHILE:
        return addConstruct(scope, statement,
                            statement.nodes(0) != 0 ? "do while (" + node(0) + ')' : "do", "do");
      case Statement::DO:
        return addConstruct(scope, statement,
                            fmt::format("do {} = {}, {}{}{}", node(0), node(1), node(2),
                                        statement.nodes(3) != 0 ? ", " : "", node(3)),
                            "do");
      case Statement::BLOCK: {
        std::string head = "block";
        for (const Variable& variable : translator_.variables().all()) {
          if (variable.origin != Variable::Origin::Block ||
              !contains(statement.locals(), variable.wholeSymbol))
            continue;
          head += "; " +
                  declared(variable.type, "", nameOf(&variable), explicitShapeOf(variable, false));
          head.pop_back();
        }
        return addConstruct(scope, statement, head, "block");
      }
      default: return;
    }
  }

  const Tree& tree_;
  const Translator& translator_;
  const Signature& signature_;
  Words types_;
  std::string helpers_;
  std::map<std::string, std::string> helperNames_;  ///< By all that follows the name.
  std::map<int, std::pair<int, int>> lines_;
};

}  // namespace

Reference referenceFor(const Tree& tree, const Translator& translator, const Signature& signature,
                       Statements run) {
  return Printer(tree, translator, signature).run(run);
}

std::string firstElementInReference(const Variable& variable, const Signature& signature) {
  return nameOf(&variable) +
         inParentheses(mapped(variable.dimensions, [&](const Dimension& dimension) {
           return inReference(dimension.lower, signature).text();
         }));
}

}  // namespace tunectl::fortran
