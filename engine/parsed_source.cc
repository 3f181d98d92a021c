#include "engine/parsed_source.h"

#include <google/protobuf/util/message_differencer.h>

#include <utility>

#include "compiler/fortran/host/sites.h"
#include "engine/dialect.h"

namespace tunectl::engine {
namespace {

void movePlaces(ir::Block& block, const splice::TunedFile& file) {
  for (ir::Stmt& statement : block) {
    statement.line = file.placeAsRead({file.path(), statement.line, 1}).line;
    movePlaces(statement.body, file);
    movePlaces(statement.otherwise, file);
  }
}

void movePlaces(std::vector<ir::Control>& controls, const splice::TunedFile& file) {
  for (ir::Control& control : controls) {
    control.location = file.placeAsRead(control.location);
    movePlaces(control.code, file);
    movePlaces(control.body, file);
    movePlaces(control.otherwise, file);
  }
}

void movePlaces(ir::Kernel& kernel, const splice::TunedFile& file) {
  kernel.location = file.placeAsRead(kernel.location);
  for (Diagnostic& note : kernel.notes) note.location = file.placeAsRead(note.location);
  for (ir::Region& region : kernel.regions) {
    region.location = file.placeAsRead(region.location);
    movePlaces(region.body, file);
  }
}

}  // namespace

ParsedSource::ParsedSource(v1::Source source, v1::FloatingPoint mode)
    : source_(std::move(source)),
      mode_(mode),
      file_(source_.main().path(),
            source_.text_on_disk().empty() ? source_.main().text() : source_.text_on_disk()) {
  if (file_.original() != source_.main().text()) {
    throw InternalError("a source's text still holds tuning, or is not that of its file");
  }
  if (isFortran()) file_.standFor(source_.fortran().text());
  unit_ = withPlacesAsRead(file_, [&] { return std::make_unique<frontend::Unit>(source_); });
  if (source_.xfor_text().empty()) return;
  v1::Source written = source_;
  written.mutable_main()->set_text(source_.xfor_text());
  xfors_ = std::make_unique<xfor::File>(written);
}

bool ParsedSource::serves(const v1::KernelSpec& spec) const {
  return spec.floating_point() == mode_ &&
         google::protobuf::util::MessageDifferencer::Equals(source_, spec.source());
}

const host::BoundKernel& ParsedSource::bound(const std::string& function) {
  if (const auto known = kernels_.find(function); known != kernels_.end()) return known->second;
  host::BoundKernel made = withPlacesAsRead(file_, [&] {
    host::BoundKernel found = unit_->kernel(function);
    if (isFortran())
      fortran::bindToFortran(found, file_.path(), passage(function), source_.fortran());
    return found;
  });
  ir::Kernel& kernel = made.kernel;
  movePlaces(kernel, file_);
  if (xfors_) xfors_->annotate(kernel, /*isInSequence=*/false);
  kernel.relaxed = mode_ == v1::FLOATING_POINT_RELAXED;
  kernel.isFastMath = isFastMath({source_.flags().begin(), source_.flags().end()});
  return kernels_.emplace(function, std::move(made)).first->second;
}

const v1::FortranPassage& ParsedSource::passage(const std::string& function) const {
  const v1::FortranPassage* found = fortran::findPassage(source_.fortran(), function);
  if (found == nullptr)
    throw InputError(Diagnostic{{file_.path()}, "the file has no loops named '" + function + "'"});
  return *found;
}

const Compiler& ParsedSource::compiler(const std::string& function) {
  return compilers_.try_emplace(function, bound(function)).first->second;
}

}  // namespace tunectl::engine
