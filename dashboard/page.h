#pragma once

#include <string>

#include "report/json.h"

/// The dashboard as one HTML file.
namespace tunectl::dashboard {

/// It asks the server that it came from.
std::string livePage();

/// It asks nobody. `report` is a `Report` of page/data/report_source.ts.
std::string reportPage(const Json& report);

/// Compact. Bytes that are not UTF-8 become U+FFFD.
std::string serialise(const Json& value);

/// How a report holds a file, whose bytes must all survive.
std::string base64Of(std::string_view bytes);

}  // namespace tunectl::dashboard
