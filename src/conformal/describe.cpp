// The sentences that coverset says about a predictor, so that every front end says the same.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "conformal/reference.h"
#include "coverset/prediction.h"
#include "coverset/summary.h"
#include "data/text.h"
#include "scores/score.h"

namespace coverset {
namespace {

std::string coverage_text(double alpha) { return fmt::format("{:.6g}%", 100 * (1 - alpha)); }

bool uses_groups(const Summary& summary) {
  return summary.groups_given && !summary.options.ignore_groups;
}

bool groups_repeat(const Summary& summary) { return summary.groups < summary.rows; }

std::string_view counted_unit(const Summary& summary) {
  const bool groups = summary.options.count == Count::groups && groups_repeat(summary);
  return groups ? "groups" : "rows";
}

}  // namespace

std::string describe_method(const Summary& summary) {
  const FitOptions& options = summary.options;
  std::string model = options.solver ? std::string(name_of(*options.solver))
                                     : fmt::format("your own {}", name_of(summary.content));
  if (options.visual_weight != 1)
    model += fmt::format(" (visual weight {})", options.visual_weight);
  if (options.solver == Solver::ridge && summary.has_prototypes) model += " with text prototypes";
  std::string score(title_of(options.score));
  if (rule_for(options.score).takes_draw) {
    score.insert(0, options.randomised ? "randomised " : "deterministic ");
  }
  return fmt::format("{}, {} conformal, {}", model,
                     name_of(options.procedure.value_or(Procedure::full)), score);
}

std::string describe_guarantee(const Summary& summary, const Alpha& alpha) {
  const FitOptions& options = summary.options;
  std::vector<std::string> exceptions;
  exceptions.reserve(alpha.by_class.size());
  for (const auto& [name, rate] : alpha.by_class) {
    exceptions.push_back(fmt::format("{} for {}", coverage_text(rate), name));
  }
  const bool by_class = options.guarantee == Guarantee::per_class;
  const bool approximate = options.count == Count::images && groups_repeat(summary);
  return fmt::format(
      "{}, the set holds the true label {} {} of the time{}, on average over supports, if {}{}.",
      by_class ? "For every class, at any prevalence" : "Over all classes together",
      approximate ? "only approximately" : "at least", coverage_text(alpha.overall),
      exceptions.empty() ? "" : fmt::format(" ({})", fmt::join(exceptions, ", ")),
      by_class ? "each class's new images are drawn like its labelled ones"
               : "the labelled images are a random sample of the new ones, prevalence included",
      uses_groups(summary) ? ", each from a new group" : " and no two share a patient or slide");
}

std::optional<std::string> describe_shortage(const Summary& summary, const Alpha& alpha) {
  const std::vector<double> rates = alpha.resolve(summary.classes);
  const std::string_view unit = counted_unit(summary);
  std::vector<std::string> short_classes;
  for (std::size_t c = 0; c < rates.size(); ++c) {
    const std::size_t ranked = summary.by_class[c].ranked;
    if (!kept(1 / static_cast<double>(ranked + 1), rates[c])) continue;
    short_classes.push_back(fmt::format("{} has {} of the {:.0f} needed", summary.classes[c],
                                        ranked, rows_needed(rates[c])));
  }
  if (short_classes.empty()) return std::nullopt;

  const bool halved = summary.options.procedure == Procedure::split && summary.stored_rows > 0;
  const std::string_view halves =
      halved ? " Only half calibrate under --procedure split; under full, all do." : "";
  if (summary.options.guarantee == Guarantee::marginal) {
    return fmt::format(
        "too few {0} for alpha {1}, so every set holds every label: {2} {0} "
        "calibrate, and {3:.0f} are needed.{4}",
        unit, alpha.text(), summary.by_class[0].ranked, rows_needed(alpha.overall), halves);
  }
  return fmt::format("too few {} for alpha {}, so {} can never be ruled out: {}.{}", unit,
                     alpha.text(),
                     fmt::format("{} of the {} labels", short_classes.size(), rates.size()),
                     listed(short_classes), halves);
}

std::string describe(const WayOut& way, const Summary& summary) {
  constexpr std::string_view marginal =
      "no promise for any one class, nor if prevalence differs from the support's";
  constexpr std::string_view images = "coverage on new groups is approximate, not guaranteed";
  const auto line = [&](std::string_view change, std::string_view cost) {
    return fmt::format("{:<36} about {:.1f} labels; {}", change, way.size, cost);
  };
  switch (way.change) {
    case WayOut::Change::more_labels:
      return line(fmt::format("label many more {}", counted_unit(summary)), "gives up nothing");
    case WayOut::Change::smooth:
      return line("predict --smooth", "chance then decides some labels, the true one included");
    case WayOut::Change::alpha:
      return line(fmt::format("--alpha {}", way.alpha),
                  fmt::format("promises only {}", coverage_text(way.alpha)));
    case WayOut::Change::marginal:
      return line("--guarantee marginal", marginal);
    case WayOut::Change::count_images:
      return line("--count images", images);
    case WayOut::Change::marginal_count_images:
      return line("--guarantee marginal --count images", "gives up both of those promises");
  }
  return {};
}

std::vector<std::string> describe_cautions(const Summary& summary, const PredictOptions& options) {
  std::vector<std::string> cautions;
  if (summary.options.count == Count::images && groups_repeat(summary)) {
    cautions.emplace_back(
        "--count images lets a group count several times, so coverage is approximate, not "
        "guaranteed.");
  }
  if (summary.options.ignore_groups && summary.groups_given) {
    cautions.emplace_back(
        "the support's groups were ignored. If its rows share patients or slides, coverage on new "
        "ones is not guaranteed.");
  }
  if (options.smooth && 2 * summary.tied_rows > summary.ranked_rows) {
    cautions.emplace_back(
        "most scores are tied, and equal rows share one random draw, so smoothed coverage holds "
        "over seeds but can be short for this one.");
  }
  return cautions;
}

std::vector<std::string> describe_rows(const Summary& summary) {
  std::vector<std::string> notes;
  if (summary.joined_rows > 0) {
    notes.push_back(fmt::format(
        "{} rows are duplicates or near-copies, and were joined into groups that count once.",
        summary.joined_rows));
  }
  if (summary.crowded_rows > 0 && !uses_groups(summary)) {
    notes.push_back(fmt::format(
        "{} rows lie in tight clusters too large to be taken for copies. If a cluster is one "
        "patient or slide, the guarantee needs a `group` column that says so.",
        summary.crowded_rows));
  }
  if (summary.options.procedure == Procedure::full && summary.stored_rows < summary.rows) {
    notes.push_back(fmt::format(
        "This solver cannot leave a group out, so it kept one row per group and class: {} of {}.",
        summary.stored_rows, summary.rows));
  }
  if (summary.options.procedure == Procedure::split && summary.stored_rows > 0) {
    notes.push_back(fmt::format("{} rows trained the solver and {} calibrated it.",
                                summary.stored_rows, summary.ranked_rows));
  }
  if (summary.joined_rows == 0 && 10 * summary.tied_rows > summary.ranked_rows) {
    notes.push_back(fmt::format(
        "{} of {} scores are tied. Ties keep a label, so coverage may be well above the target.",
        summary.tied_rows, summary.ranked_rows));
  }
  if (summary.estimated_size < 1) {
    notes.emplace_back(
        "The best label alone is right more often than alpha asks, so some sets will be empty. A "
        "smaller --alpha, or --never-empty when predicting, fills them.");
  }
  return notes;
}

std::string describe_contents(const Summary& summary) {
  constexpr std::string_view never = "It holds no ids, image paths or group names.";
  if (summary.stored_rows > 0) {
    return fmt::format(
        "The file holds the features and labels of {} support rows: treat it as patient data. {}",
        summary.stored_rows, never);
  }
  return fmt::format(
      "The file holds a label and a score{} for each of {} support rows, and no "
      "features. {}",
      summary.content == Content::features ? " and a short fingerprint" : "", summary.rows, never);
}

}  // namespace coverset
