#include "dashboard/page.h"

#include <fmt/core.h>
#include <openssl/evp.h>

#include "dashboard/bundle.h"

namespace tunectl::dashboard {

std::string livePage() { return fmt::format("{}{}", kPageHead, kPageTail); }

std::string reportPage(const Json& report) {
  // Only a '<' can end the element or start a comment in it, and JSON has those only in strings.
  std::string inert;
  for (const char c : serialise(report)) c == '<' ? inert += "\\u003c" : inert += c;
  return fmt::format("{}<script type=\"application/json\" id=\"report\">{}</script>\n{}", kPageHead,
                     inert, kPageTail);
}

std::string serialise(const Json& value) {
  return value.dump(-1, ' ', false, Json::error_handler_t::replace);
}

std::string base64Of(std::string_view bytes) {
  std::string text((bytes.size() + 2) / 3 * 4 + 1, '\0');
  text.resize(EVP_EncodeBlock(reinterpret_cast<unsigned char*>(text.data()),
                              reinterpret_cast<const unsigned char*>(bytes.data()),
                              static_cast<int>(bytes.size())));
  return text;
}

}  // namespace tunectl::dashboard
