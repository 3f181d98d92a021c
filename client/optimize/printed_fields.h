#pragma once

#include <string_view>
#include <vector>

/// What the parts of a line that a program printed seem to be.
namespace tunectl::client {

using Fields = std::vector<std::string_view>;

Fields fieldsOf(std::string_view line);
bool hasDigit(std::string_view field);

/// Whether its form, its unit or the words before it make it a time, a date or a rate.
bool isTiming(const Fields& fields, size_t k);

/// Whether its digits are a number or a checksum, and no part of a name, a version or a copyright.
bool isQuantity(const Fields& fields, size_t k);

/// Whether it has more digits than people give to a size or a setting.
bool isPrecise(std::string_view field);

/// Whether it is a word by which a program says that it has checked its own results.
bool isVerdict(std::string_view field);

}  // namespace tunectl::client
