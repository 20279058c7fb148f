// What coverset says of a support that is too small, and of the ways out.
#include <cmath>
#include <set>

#include "base/text.h"
#include "conformal/confidence.h"
#include "wording/phrases.h"

namespace coverset {
namespace {

std::string_view counted_unit(const Summary& summary) {
  const bool groups = summary.options.count == Count::groups && groups_repeat(summary);
  return groups ? "groups" : "rows";
}

std::string_view halves_note(const Summary& summary) {
  if (!is_halved(summary)) return "";
  return summary.options.confidence
             ? " Only half of them calibrate, since the others train the solver."
             : " Only half calibrate under ‹procedure=split›; under full conformal, all do."_marked;
}

/// What the short bins come to.
std::string consequence(const Summary& summary, std::span<const CalibrationGroup> short_bins) {
  const Guarantee guarantee = summary.options.guarantee;
  if (guarantee == Guarantee::marginal) return "every set holds every label";
  if (guarantee == Guarantee::per_source) return "at some sources every set holds every label";
  if (is_by_source(guarantee)) return "some labels can never be ruled out at some sources";
  if (const std::size_t count = summary.findings.size(); count > 0) {
    const auto stuck = std::ranges::count_if(
        short_bins, [&](const CalibrationGroup& bin) { return bin.of_class < count; });
    if (stuck > 0 && summary.options.joins_findings()) return "no finding can ever be ruled out";
    return stuck > 0 ? fmt::format("{} of the {} findings can never be ruled out", stuck, count)
                     : "some findings can never be called present";
  }
  std::set<std::int32_t> labels;
  for (const CalibrationGroup& bin : short_bins) labels.insert(summary.outcomes.of(bin.of_class));
  if (!summary.outcomes.empty() && labels.size() == 1)
    return fmt::format("the outcome {} can never be ruled out", summary.labels()[*labels.begin()]);
  return fmt::format("{} of the {} {} can never be ruled out", labels.size(),
                     summary.labels().size(), summary.outcomes.empty() ? "labels" : "outcomes");
}

}  // namespace

std::optional<std::string> describe_shortage(const Summary& summary, const Alpha& alpha) {
  const std::vector<double> rates = summary.rates(alpha);
  const std::optional<double> confidence = summary.options.confidence;
  const bool by_class = is_by_class(summary.options.guarantee);
  const std::string_view unit = counted_unit(summary);
  // Under max_error the halves ignore the classes, so a class's share of them is left to chance.
  const bool by_chance = summary.options.max_error && !halves_note(summary).empty();
  std::vector<CalibrationGroup> short_bins;
  std::vector<std::string> cases;
  std::vector<std::string> wanted;
  for (const CalibrationGroup& bin : calibration_groups(summary)) {
    const double needed = rows_needed(rates[bin.of_class], confidence);
    const double lacking = needed - static_cast<double>(bin.ranked);
    if (lacking <= 0) continue;
    short_bins.push_back(bin);
    const std::string name =
        fmt::format("{}{}{}", by_class ? ranked_name(summary, bin.of_class) : "",
                    by_class && !bin.source.empty() ? " at " : "", bin.source);
    cases.push_back(
        name.empty()
            ? fmt::format("{} {} calibrate, and {:.0f} are needed", bin.ranked, unit, needed)
            : fmt::format("{} has {} of the {:.0f} needed", name, bin.ranked, needed));
    const std::size_t more =
        patients_to_label(lacking + (by_chance ? 2 * std::sqrt(needed) : 0), summary);
    wanted.push_back(fmt::format("{} more patient{}{}{}", more, more == 1 ? "" : "s",
                                 name.empty() ? ""
                                 : by_class   ? " with "
                                              : " at ",
                                 name));
  }
  if (cases.empty()) return std::nullopt;
  return fmt::format(
      "too few {} for alpha {}{}, so {}: {}.{} To reach that, label {}.{}{}", unit, alpha.text(),
      confidence ? fmt::format(" at confidence {}", *confidence) : "",
      consequence(summary, short_bins), listed(cases), halves_note(summary), listed(wanted),
      by_chance ? " That allows for chance, which decides the half that each patient falls in."
                : "",
      summary.options.max_error ? one_look_note : "");
}

std::optional<std::string> describe_ways_out(const Summary& summary) {
  if (summary.remedies.empty()) return describe_shortage(summary, summary.options.alpha);
  std::string text =
      describe_shortage(summary, summary.options.alpha)
          .value_or(
              "the sets will be nearly full, since these rows hardly tell the classes apart. "
              "Better features would help most. Add another encoder beside this one, since "
              "choosing between them on these rows voids the guarantee.");
  text += fmt::format(
      "\n  Sets will hold about {:.1f} of the {} labels. To make them smaller, choose one of "
      "these:",
      summary.estimated_size, summary.labels().size());
  for (const Remedy& remedy : summary.remedies) {
    // Outcomes are there to protect each of their classes, which these would give up.
    const bool drops_classes = remedy.change == Remedy::Change::marginal ||
                               remedy.change == Remedy::Change::marginal_count_images;
    if (summary.outcomes.empty() || !drops_classes) text += "\n    " + describe(remedy, summary);
  }
  return text;
}

std::string describe(const Remedy& remedy, const Summary& summary) {
  constexpr std::string_view by_class =
      "no guarantee for any one class, so a rare or hard one may be missed far more often; none if "
      "prevalence changes";
  constexpr std::string_view by_source = "no guarantee for any one source";
  const Guarantee guarantee = summary.options.guarantee;
  constexpr std::string_view images = "coverage on new groups is approximate, not guaranteed";
  const auto line = [&](std::string_view change, std::string_view cost) {
    return fmt::format("{:<36} about {:.1f} labels; {}", change, remedy.size, cost);
  };
  switch (remedy.change) {
    case Remedy::Change::more_labels:
      return line(fmt::format("label many more {}", counted_unit(summary)),
                  "gives up nothing, if you fix their number by the classes' counts, and not by "
                  "this estimate");
    case Remedy::Change::smooth:
      return line("predict ‹smooth›"_marked,
                  "chance then decides some labels, the true one included");
    case Remedy::Change::alpha:
      return line(fmt::format("‹alpha={}›"_marked, remedy.alpha),
                  fmt::format("guarantees only {}", coverage_text(remedy.alpha)));
    case Remedy::Change::marginal:
      if (guarantee == Guarantee::per_class_and_source)
        return line("‹guarantee=marginal›"_marked, "no guarantee for any one class or source");
      return line("‹guarantee=marginal›"_marked, is_by_class(guarantee) ? by_class : by_source);
    case Remedy::Change::per_class:
      return line("‹guarantee=class›"_marked, by_source);
    case Remedy::Change::per_source:
      return line("‹guarantee=source›"_marked, by_class);
    case Remedy::Change::count_images:
      return line("‹count=images›"_marked, images);
    case Remedy::Change::other_as_one:
      return line("‹as_one=other›"_marked,
                  fmt::format("the rate then holds for the mix of {}, and for none of them alone. "
                              "Each must be harmless, and their rows a random sample",
                              listed(classes_of(summary, cleared_outcome(summary).value_or(0)))));
    case Remedy::Change::marginal_count_images:
      return line("‹guarantee=marginal› ‹count=images›"_marked,
                  "no guarantee for any one class, and only approximate coverage on new groups");
  }
  return {};
}

}  // namespace coverset
