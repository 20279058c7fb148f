#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "coverset/evaluation.h"

namespace coverset {

void UnknownLabels::add(const std::string& name, bool is_answered) {
  constexpr std::size_t most_names = 10;
  ++rows;
  answered += is_answered ? 1 : 0;
  if (names.size() < most_names && std::ranges::count(names, name) == 0) names.push_back(name);
}

std::string describe(const UnknownLabels& unknown, const Summary& summary) {
  return fmt::format(
      "{} {} a label that the predictor does not know ({}), and {:.1f}% of them were "
      "answered without review. They are left out of the other figures. It knows {}",
      unknown.rows, unknown.rows == 1 ? "row has" : "rows have", listed(unknown.names),
      100 * unknown.answered_rate(), listed_for(unknown.names.at(0), summary.named_classes()));
}

}  // namespace coverset
