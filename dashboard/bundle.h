#pragma once

#include <string_view>

/// What bundle.js makes of page/.
namespace tunectl::dashboard {

/// The page's content security policy, which allows its one script and style by their hashes.
extern const std::string_view kPolicy;

/// The page, in two parts. A report's data go between them.
extern const std::string_view kPageHead;
extern const std::string_view kPageTail;

}  // namespace tunectl::dashboard
