#include <algorithm>
#include <cmath>
#include <ranges>
#include <set>

#include "base/fail.h"
#include "base/text.h"
#include "coverset/split.h"

namespace coverset {

std::vector<SplitPart> parse_parts(std::string_view text) {
  std::vector<SplitPart> parts;
  for (const auto piece : std::views::split(text, ',')) {
    const std::string_view item(piece.begin(), piece.end());
    const std::size_t equals = item.find('=');
    const auto share =
        equals == item.npos ? std::nullopt : parse_number(trimmed(item.substr(equals + 1)));
    if (!share)
      fail<OptionError>(
          "‹parts› is {:?}. Give each part a name and a share, as in "
          "support=0.7,test=0.3",
          text);
    parts.push_back({std::string(trimmed(item.substr(0, equals))), *share});
  }
  return parts;
}

void SplitOptions::validate() const {
  constexpr std::size_t most_parts = 100;
  if (sample == 0) fail<OptionError>("‹sample› is 0; it must be at least 1");
  if (parts.empty()) return;
  if (sample) fail<OptionError>("‹sample› draws one sample, so it cannot go with ‹parts›");
  if (parts.size() < 2 || parts.size() > most_parts)
    fail<OptionError>("‹parts› has {}; it must have from 2 to {}", parts.size(), most_parts);
  std::set<std::string> names;
  double total = 0;
  for (const auto& [name, share] : parts) {
    if (!is_printable(name) || name.starts_with('.') || name.find('/') != name.npos)
      fail<OptionError>("‹parts› has the name {:?}, which cannot be a file's", name);
    if (!names.insert(folded(name)).second) fail<OptionError>("‹parts› names {} twice", name);
    if (!(share > 0)) fail<OptionError>("‹parts› gives {} no share; each must be above 0", name);
    total += share;
  }
  if (std::abs(total - 1) > 0.011)
    fail<OptionError>("the shares of ‹parts› add up to {:g}; they must add up to 1", total);
}

}  // namespace coverset
