#include "data/placeholders.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <string>

#include "base/text.h"

namespace coverset {
namespace {

std::string_view without_issuer(std::string_view name) { return name.substr(0, name.find("^^^")); }

/// As "anonymouspatient" and "noid" are, and "anon123" is not.
bool is_only_filler(std::string_view key) {
  // clang-format off
  constexpr auto words = std::to_array<std::string_view>({
      "anon", "anonym", "anonyme", "anonymous", "anonymized", "anonymised", "anonymisiert", "deid",
      "deidentified", "removed", "redacted", "deleted", "hidden", "unk", "unknown", "unbekannt",
      "inconnu", "unidentified", "unspecified", "unassigned", "undefined", "unnamed", "missing",
      "empty", "blank", "default", "dummy", "placeholder", "none", "null", "notavailable",
      "notapplicable", "notspecified", "notprovided", "notknown", "noname", "noid", "nopatient",
      "patient", "subject", "id", "–", "—"});
  // clang-format on
  while (!key.empty()) {
    std::size_t longest = 0;
    for (const std::string_view word : words) {
      if (key.starts_with(word)) longest = std::max(longest, word.size());
    }
    if (longest == 0) return false;
    key.remove_prefix(longest);
  }
  return true;
}

}  // namespace

bool is_placeholder(std::string_view name) {
  std::string key = group_key(without_issuer(name));
  if (key == "-1") return true;
  std::erase_if(key, [](unsigned char c) { return c < 0x80 && std::isalnum(c) == 0; });
  const auto is_run_of = [&](char c) { return key.find_first_not_of(c) == std::string::npos; };
  // Shorter runs are usual in a numbering from 0, or as letters that name a slide.
  if ((key.size() > 3 && is_run_of('0')) || (key.size() > 2 && is_run_of('x'))) return true;
  return key == "na" || key == "nan" || is_only_filler(key);
}

bool starts_numbering(std::string_view zeros, std::string_view other) {
  zeros = without_issuer(zeros);
  other = without_issuer(other);
  return zeros.starts_with('0') && other != zeros && other.size() == zeros.size() &&
         other.starts_with(zeros.substr(0, zeros.size() - 2));
}

}  // namespace coverset
