#include "engine/probing/capture_hooks.h"

#include <clang/AST/ASTContext.h>
#include <clang/Basic/SourceManager.h>
#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "base/byte_order_mark.h"
#include "base/language.h"
#include "compiler/harness/harness.h"
#include "compiler/harness/usage.h"
#include "compiler/host/cpp_support.h"
#include "compiler/ir/syntax.h"
#include "engine/lifted_loops.h"
#include "engine/parsed_source.h"
#include "engine/probing/fortran_probes.h"
#include "proto/capture.h"
#include "proto/kernel.pb.h"

namespace tunectl::engine {
namespace {

using harness::Buffer;
using harness::Cell;

constexpr const char* kHookHead = R"(static __thread long tunectl_pause_{slot};
static __thread void *tunectl_statics_{slot}[{roots}][2];
static void tunectl_offer_{slot}(void **);
)";

// Copies, so that the function's own variables can stay in registers.
constexpr const char* kHookOpening =
    " if ({instance}--tunectl_pause_{slot} < 0) {{ {copies}"
    "char tunectl_result[{result}] __attribute__((aligned(16))) = {{0}}; "
    "void *tunectl_roots[{roots}] = {{{addresses}tunectl_result}}; "
    "tunectl_offer_{slot}(tunectl_roots); }} {{";

constexpr const char* kHookTail = R"(
static void tunectl_entry_{slot}(void *const *);
#define {entry} tunectl_entry_{slot}{definition}#undef {entry}
static void tunectl_call_{slot}(void **tunectl_roots, void **tunectl_ends) {{
  int tunectl_i;
  tunectl_pause_{slot} = __LONG_MAX__;
  tunectl_entry_{slot}(tunectl_roots);
  for (tunectl_i = 0; tunectl_i < {roots}; tunectl_i++) {{
    tunectl_ends[tunectl_i] = tunectl_statics_{slot}[tunectl_i][1];
    if (tunectl_ends[tunectl_i]) tunectl_roots[tunectl_i] = tunectl_statics_{slot}[tunectl_i][0];
  }}
}}
extern void *tunectl_dlsym(void *, const char *) __asm__("dlsym") __attribute__((weak));
{declarations}static void tunectl_offer_{slot}(void **tunectl_roots) {{
  static __thread long (*tunectl_offer)(int, void **, int, void (*)(void **, void **));
  char *tunectl_at;
{globals}  if (!({matches})) return;
  if (!tunectl_offer && tunectl_dlsym)
    tunectl_offer = (__typeof__(tunectl_offer))tunectl_dlsym(0, "tunectlOfferCall");
  tunectl_pause_{slot} = tunectl_offer
      ? tunectl_offer({slot}, tunectl_roots, {roots}, tunectl_call_{slot}) : __LONG_MAX__;
}}
)";

/// What the hooks add to a file. Nothing that goes inside it has a line break.
struct Hooks {
  std::string head;
  std::map<size_t, std::string> inside;  ///< By offset.
  std::string tail;
};

bool isStaticLocal(const Buffer& buffer) { return buffer.symbol.find('.') != std::string::npos; }

class HookWriter {
 public:
  HookWriter(const frontend::Unit& unit, const v1::KernelSpec& call, int slot)
      : call_(call),
        slot_(slot),
        function_(unit.definition(call.function())),
        sources_(function_.getASTContext().getSourceManager()),
        harness_(harness::makeHarness(unit, call)),
        roots_(harness_.inputs.buffers.data(), harness_.inputs.variables()) {
    if (function_.isTemplateInstantiation())
      instance_ = unit.kernel(call.function()).binding.sites.at(0).instanceTest + " && ";
  }

  /// Throws InputError, whose cause completes "its data are seeded, since ...".
  void addTo(Hooks& hooks) const {
    requireCapturable();
    const auto& body = *llvm::cast<clang::CompoundStmt>(function_.getBody());
    hooks.head += fmt::format(kHookHead, fmt::arg("slot", slot_), fmt::arg("roots", roots_.size()));
    hooks.inside[sources_.getFileOffset(body.getLBracLoc()) + 1] += opening();
    hooks.inside[sources_.getFileOffset(body.getRBracLoc())] += '}';
    hooks.tail += tail();
    const harness::Usage usage({&function_});
    for (const clang::FunctionDecl* function : usage.functions) {
      harness::walk(function->getBody(), [&](const clang::Stmt& stmt) {
        if (const auto* declarations = llvm::dyn_cast<clang::DeclStmt>(&stmt))
          noteStatics(*declarations, *function, usage, hooks);
      });
    }
  }

 private:
  bool isInText(clang::SourceLocation place) const {
    return place.isFileID() && sources_.isWrittenInMainFile(place);
  }

  void requireCapturable() const {
    const auto refuseIf = [](bool holds, const std::string& cause) {
      if (holds) throw InputError(cause);
    };
    refuseIf(function_.isMain(), "its loops are in main, which makes its own data");
    refuseIf(!isInText(function_.getBody()->getBeginLoc()) ||
                 !isInText(function_.getBody()->getEndLoc()),
             "a macro defines the function");
    refuseIf(!isCpp_ && function_.isInlined() && function_.isExternallyVisible() &&
                 !function_.isInlineDefinitionExternallyVisible(),
             "its definition is for inlining only");
    refuseIf(roots_.size() > capture::Record::kMostRoots, "it uses too many globals");
    for (const Buffer& root : roots_) {
      refuseIf(root.name.empty() && !isCpp_, "one of its parameters has no name");
      refuseIf(root.symbol == harness::givenSymbol(root.name),
               fmt::format("it reads '{}' in from outside the program", root.name));
      refuseIf(std::ranges::count(root.extents, nullptr) > 0,
               fmt::format("its file does not give the size of '{}'", root.name));
    }
  }

  std::string opening() const {
    std::string copies;
    std::string addresses;
    const int arguments = harness_.inputs.arguments;
    for (int i = 0; i < arguments; ++i) {
      copies += copyOf(i);
      addresses += fmt::format("(void *)&tunectl_{}, ", i);
    }
    return fmt::format(kHookOpening, fmt::arg("slot", slot_), fmt::arg("copies", copies),
                       fmt::arg("instance", instance_),
                       fmt::arg("result", roots_[arguments].elementBytes),
                       fmt::arg("roots", roots_.size()), fmt::arg("addresses", addresses));
  }

  /// Declares `tunectl_N` as the harness has that argument. No constructor may run.
  std::string copyOf(int argument) const {
    const Buffer& root = roots_[argument];
    if (!isCpp_) return fmt::format("__auto_type tunectl_{} = {}; ", argument, root.name);
    if (root.name.empty())
      return fmt::format("void *tunectl_{0}[{1}] = {{tunectl_{0}}}; ", argument,
                         root.elementBytes / 8 + 1);
    if (std::cmp_equal(argument, function_.getNumParams()))
      return fmt::format("const void *tunectl_{} = this; ", argument);
    if (function_.getParamDecl(argument)->getType()->isReferenceType())
      return fmt::format("const volatile void *tunectl_{} = __builtin_addressof({}); ", argument,
                         root.name);
    return fmt::format(
        "alignas(64) char tunectl_{0}[sizeof {1}]; __builtin_memcpy(tunectl_{0}, (void "
        "*)__builtin_addressof({1}), sizeof {1}); ",
        argument, root.name);
  }

  /// Only code in its scope can name a static local.
  void noteStatics(const clang::DeclStmt& declarations, const clang::FunctionDecl& owner,
                   const harness::Usage& usage, Hooks& hooks) const {
    for (const clang::Decl* decl : declarations.decls()) {
      const auto* variable = llvm::dyn_cast<clang::VarDecl>(decl);
      if (!variable || !usage.globals.contains(variable) || !isInText(declarations.getEndLoc()))
        continue;
      const std::string name = variable->getNameAsString();
      const auto root =
          std::ranges::find(roots_, owner.getNameAsString() + '.' + name, &Buffer::symbol);
      if (root == roots_.end()) continue;
      hooks.inside[sources_.getFileOffset(declarations.getEndLoc()) + 1] += fmt::format(
          " tunectl_statics_{0}[{1}][0] = (void *)&{2}; "
          "tunectl_statics_{0}[{1}][1] = (void *)(&{2} + 1);",
          slot_, root - roots_.begin(), name);
    }
  }

  std::string tail() const {
    std::string declarations;
    std::string globals;
    for (size_t i = 0; i < roots_.size(); ++i) {
      std::string name = roots_[i].symbol;
      if (name.empty() || isStaticLocal(roots_[i])) continue;
      declarations += fmt::format("#undef {}\n", name);
      name = roots_[i].spelling;
      // It may be declared inside a function only.
      if (roots_[i].definedElsewhere) {
        name = fmt::format("tunectl_global_{}_{}", slot_, i);
        declarations += fmt::format("extern char {}[] __asm__(\"{}\");\n", name, roots_[i].symbol);
      }
      globals += fmt::format("  tunectl_roots[{}] = (void *)&{};\n", i, name);
    }
    std::vector<std::string> matches = {"1"};
    for (const v1::Size& size : call_.sizes()) matches.push_back(matchOf(size));
    return fmt::format(kHookTail, fmt::arg("slot", slot_), fmt::arg("roots", roots_.size()),
                       fmt::arg("entry", harness::kKernelEntry),
                       fmt::arg("definition", harness_.kernelEntry),
                       fmt::arg("declarations", declarations), fmt::arg("globals", globals),
                       fmt::arg("matches", fmt::join(matches, " &&\n        ")));
  }

  /// A name such as `rows` may stand for a field of several structs, of which one must agree.
  std::string matchOf(const v1::Size& size) const {
    const auto selector = harness::Selector::parse(size.name());
    std::vector<std::string> tests;
    for (size_t i = 0; selector && i < harness_.inputs.buffers.size(); ++i) {
      const Buffer& buffer = harness_.inputs.buffers[i];
      for (const Cell& cell : buffer.cells) {
        const Buffer* elements = cell.target < 0 ? nullptr : &harness_.inputs.buffers[cell.target];
        const auto vector = elements && elements->length == size.name()
                                ? reachOf(static_cast<int>(i))
                                : std::nullopt;
        if (vector) {
          tests.push_back(fmt::format("({} && tunectl_row_bytes(tunectl_at + {}, 0) == {}L)",
                                      *vector, cell.offset, size.value() * elements->elementBytes));
        }
        if (!selector->selects(buffer, cell)) continue;
        const std::optional<std::string> reach = reachOf(static_cast<int>(i));
        const std::optional<int64_t> offset = offsetOf(*selector, buffer, cell);
        if (!reach || !offset) continue;
        tests.push_back(fmt::format("({} && *({} *)(tunectl_at + {}) == {}L)", *reach,
                                    ir::spelling(cell.type), *offset, size.value()));
      }
    }
    return tests.empty() ? "1" : fmt::format("({})", fmt::join(tests, " || "));
  }

  /// A test that leaves the buffer's address in `tunectl_at`, and fails at a null pointer.
  std::optional<std::string> reachOf(int index) const {
    const Buffer& buffer = harness_.inputs.buffers[index];
    if (isStaticLocal(buffer)) return std::nullopt;
    if (buffer.parent < 0) return fmt::format("(tunectl_at = (char *)tunectl_roots[{}])", index);
    const std::optional<std::string> parent = reachOf(buffer.parent);
    if (!parent) return std::nullopt;
    const auto& cells = harness_.inputs.buffers[buffer.parent].cells;
    return fmt::format("{} && (tunectl_at = *(char **)(tunectl_at + {}))", *parent,
                       std::ranges::find(cells, index, &Cell::target)->offset);
  }

  /// Nothing where it takes an extent that is not known here.
  static std::optional<int64_t> offsetOf(harness::Selector selector, const Buffer& buffer,
                                         const Cell& cell) {
    int64_t offset = cell.offset;
    std::vector<int64_t>& subscripts = selector.subscripts;
    for (size_t i = cell.dimensions.size(); i-- > 0 && !subscripts.empty(); subscripts.pop_back())
      offset += subscripts.back() * cell.dimensions[i].stride;
    if (subscripts.size() > 1) return std::nullopt;
    return offset + (subscripts.empty() ? 0 : subscripts[0] * buffer.elementBytes);
  }

  const v1::KernelSpec& call_;
  int slot_;
  const clang::FunctionDecl& function_;
  const clang::SourceManager& sources_;
  harness::Harness harness_;
  std::span<const Buffer> roots_;
  bool isCpp_ = function_.getASTContext().getLangOpts().CPlusPlus;
  std::string instance_;  ///< What a condition starts with, in a template.
};

std::string withAdditions(std::string text, const std::map<size_t, std::string>& additions) {
  for (const auto& [offset, addition] : additions | std::views::reverse)
    text.insert(offset, addition);
  return text;
}

/// Turns each call whose loops are lifted into one of the function that then holds them.
ParsedSource withLiftedLoops(ParsedSource& source, v1::InstrumentRequest& request) {
  std::map<size_t, std::string> additions;
  // For the tests that tell instances apart.
  if (areFlagsOfCpp(source.source().flags()))
    additions[byteOrderMarkLength(source.file().original())] =
        std::string(host::kCppSupport) + "#line 1\n";
  std::set<std::string> announced;
  for (auto& [slot, call] : *request.mutable_captures()) {
    if (!call.is_lifted()) continue;
    const LiftedLoops lifted(source, call);
    if (announced.insert(call.function()).second) {
      for (const auto& [offset, text] : lifted.announcement()) additions[offset] += text;
    }
    call.set_function(lifted.call().function());
  }
  v1::Source changed = source.source();
  changed.clear_text_on_disk();
  if (areFlagsOfCpp(changed.flags())) changed.add_flags("-fno-access-control");
  changed.mutable_main()->set_text(withAdditions(source.file().original(), additions));
  return {std::move(changed), source.mode()};
}

v1::InstrumentReply hooked(ParsedSource& source, const v1::InstrumentRequest& request) {
  v1::InstrumentReply reply;
  Hooks hooks;
  if (areFlagsOfCpp(source.source().flags())) hooks.head = host::kCppSupport;
  std::set<std::string> passages;
  for (const auto& [slot, call] : request.captures()) {
    try {
      HookWriter(source.unit(), call, slot).addTo(hooks);
      if (source.isFortran()) passages.insert(call.function());
    } catch (const InputError& error) {
      (*reply.mutable_uncaptured())[slot] = error.diagnostic().cause;
    }
  }
  for (const std::string& name : passages)
    hooks.inside[source.passage(name).body_begin() + 1] += bodyForCapture(source.passage(name));
  const std::string text = withAdditions(source.file().original(), hooks.inside);
  reply.set_text(fmt::format("{}#line 1 {}\n{}\n{}", hooks.head,
                             ir::stringLiteral(source.file().path()),
                             text.substr(byteOrderMarkLength(text)), hooks.tail));
  if (source.isFortran()) reply.set_text(capturingFortran(source, passages, reply.text()));
  return reply;
}

}  // namespace

v1::InstrumentReply withCaptureHooks(ParsedSource& source, v1::InstrumentRequest request) {
  const auto isLifted = [](const auto& entry) { return entry.second.is_lifted(); };
  if (std::ranges::none_of(request.captures(), isLifted)) return hooked(source, request);
  ParsedSource lifted = withLiftedLoops(source, request);
  return hooked(lifted, request);
}

}  // namespace tunectl::engine
