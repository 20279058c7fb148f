#include "wording/phrases.h"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <set>

#include "base/beta.h"
#include "base/text.h"
#include "conformal/confidence.h"
#include "data/classes.h"
#include "data/outcomes.h"

namespace coverset {

std::vector<CalibrationGroup> calibration_groups(const Summary& summary) {
  const Guarantee guarantee = summary.options.guarantee;
  const std::size_t classes = is_by_class(guarantee) ? summary.classes.size() : 1;
  std::vector<CalibrationGroup> bins;
  for (std::size_t c = 0; !is_by_source(guarantee) && c < classes; ++c)
    bins.push_back({c, {}, summary.by_class[c].ranked});
  for (const SourceSummary& source : summary.sources) {
    for (std::size_t c = 0; is_by_source(guarantee) && c < classes; ++c)
      bins.push_back({c, source.name, source.ranked[c]});
  }
  std::erase_if(bins, [&](const CalibrationGroup& bin) {
    return std::cmp_not_equal(summary.outcomes.ranked_as(bin.of_class), bin.of_class);
  });
  return bins;
}

std::string ranked_name(const Summary& summary, std::size_t c) {
  if (!summary.outcomes.is_as_one(c)) return summary.classes[c];
  return summary.findings.empty() ? summary.labels()[summary.outcomes.of(c)] : "any finding";
}

std::vector<std::string> classes_of(const Summary& summary, std::int32_t outcome) {
  std::vector<std::string> names;
  for (std::size_t c = 0; c < summary.classes.size(); ++c) {
    if (summary.outcomes.of(c) == outcome) names.push_back(summary.classes[c]);
  }
  return names;
}

bool is_blocked_by_other(const Summary& summary) {
  const auto harmless = cleared_outcome(summary);
  if (!harmless || folded(summary.labels()[*harmless]) != OutcomeOption::other ||
      !is_by_class(summary.options.guarantee))
    return false;
  const std::vector<double> rates = summary.rates(summary.options.alpha);
  std::set<double> own_rates;
  std::map<std::string_view, std::size_t> total_by_source;
  std::size_t least = SIZE_MAX;
  for (const auto& [c, source, ranked] : calibration_groups(summary)) {
    if (summary.outcomes.of(c) != *harmless) continue;
    own_rates.insert(rates[c]);
    total_by_source[source] += ranked;
    least = std::min(least, ranked);
  }
  const double needed = rows_needed(*own_rates.begin(), summary.options.confidence);
  return own_rates.size() == 1 && static_cast<double>(least) < needed &&
         static_cast<double>(std::ranges::min(total_by_source | std::views::values)) >= needed;
}

double joint_confidence(const Summary& summary, const Alpha& alpha) {
  const std::vector<double> rates = summary.rates(alpha);
  double risk = 0;
  for (const auto& [c, source, n] : calibration_groups(summary)) {
    const auto ranks =
        static_cast<double>(ruled_out_ranks(n, rates[c], summary.options.confidence));
    if (ranks > 0) risk += binomial_cdf(ranks - 1, static_cast<double>(n), rates[c]);
  }
  return std::floor(100 * std::max(1 - risk, 0.0) + 1e-6) / 100;
}

std::optional<std::int32_t> cleared_outcome(const Summary& summary) {
  if (summary.outcomes.empty()) return std::nullopt;
  const NameIndex outcomes(summary.outcomes.names);
  for (const std::string_view name : harmless_names) {
    if (const auto found = outcomes.find(name)) return found;
  }
  return summary.options.ordered.empty() ? std::nullopt : std::optional(0);
}

std::size_t patients_to_label(double calibrating, const Summary& summary) {
  double each = is_halved(summary) ? 2 : 1;
  if (const auto& ensemble = summary.ensemble)
    each = ensemble->trained_rows > 0                       ? 4.5
           : summary.options.combine == Combine::site_aware ? 1.5
                                                            : 1;
  return static_cast<std::size_t>(std::ceil(calibrating * each));
}

}  // namespace coverset
