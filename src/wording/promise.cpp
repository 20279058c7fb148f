// The one statement of what a predictor promises, and what must be said beside it.
#include <fmt/ranges.h>

#include <algorithm>

#include "base/text.h"
#include "data/classes.h"
#include "wording/phrases.h"

namespace coverset {
namespace {

bool is_approximate(const Summary& summary) {
  return summary.options.count == Count::images && groups_repeat(summary);
}

/// Which of a patient's images the rate is for. `kind` narrows them, as " of that class" does.
std::string counting(const Summary& summary, std::string_view kind) {
  const std::string_view unit = summary.options.per == Per::slide ? "slide" : "image";
  if (summary.options.per == Per::group) return "judging each on all their images together";
  if (is_approximate(summary)) return fmt::format("counting every {}", unit);
  if (!uses_groups(summary)) return fmt::format("if each {} is of a different patient", unit);
  return fmt::format("counting one random {}{} from each", unit, kind);
}

/// Such as "at least 90% (98% for mel)".
std::string rates_text(const Summary& summary, const Alpha& alpha, bool of_absence) {
  const NameIndex findings(summary.findings);
  const auto text = of_absence ? share_text : coverage_text;
  std::vector<std::string> exceptions;
  for (const auto& [name, rate] : alpha.by_class) {
    if (of_absence == (!summary.findings.empty() && !findings.find(name)))
      exceptions.push_back(fmt::format("{} for {}", text(rate), name));
  }
  return fmt::format("{} {}{}",
                     is_approximate(summary) ? "only approximately"
                     : of_absence            ? "at most"
                                             : "at least",
                     text(alpha.overall),
                     exceptions.empty() ? "" : fmt::format(" ({})", fmt::join(exceptions, ", ")));
}

std::string_view at_sources(const Summary& summary) {
  return is_by_source(summary.options.guarantee) ? " at each source" : "";
}

std::string promise_of_sets(const Summary& summary, const Alpha& alpha) {
  const FitOptions& options = summary.options;
  const bool by_class = is_by_class(options.guarantee);
  return fmt::format(
      "{}{}{}, the set holds the true {} for {} of new patients, {}",
      by_class ? "For each class" : "Over all classes together", at_sources(summary),
      options.as_one.empty() ? ""
                             : fmt::format(", with those of {} as one", listed(options.as_one)),
      summary.outcomes.empty() ? "label" : "outcome", rates_text(summary, alpha, false),
      counting(summary, by_class ? " of that class" : ""));
}

std::string promise_of_findings(const Summary& summary, const Alpha& alpha) {
  const FitOptions& options = summary.options;
  const bool joint = options.joins_findings();
  // With a confidence, a patient's one image is drawn whatever it shows.
  const bool any_image = options.confidence || (options.all_findings && !joint);
  const std::string_view shown = joint ? " that shows one" : " that shows it";
  return fmt::format(
      "The set holds {} for {} of new patients{}{}, {}, and only a miss clears one who has a "
      "finding. A finding is called present for {} of those without it, counted likewise",
      options.all_findings ? "all of an image's findings" : "each finding",
      rates_text(summary, alpha, false),
      joint                  ? " who have any"
      : options.all_findings ? ""
                             : " who have it",
      at_sources(summary), counting(summary, any_image ? "" : shown),
      rates_text(summary, alpha, true));
}

std::string certainty(const Summary& summary, const Alpha& alpha) {
  const auto confidence = summary.options.confidence;
  if (!confidence) return "on average over possible support sets";
  std::string each = fmt::format("for {} of possible support sets", share_text(*confidence));
  if (calibration_groups(summary).size() < 2) return each;
  return fmt::format("{} ({} for all the rates at once)", each,
                     share_text(joint_confidence(summary, alpha)));
}

std::string patients_like(const Summary& summary) {
  const FitOptions& options = summary.options;
  if (options.max_error || !is_by_class(options.guarantee))
    return "for patients drawn at random like the support set's, prevalence included";
  return fmt::format(
      "for patients imaged and labelled like the support set's, at any prevalence{}",
      options.as_one.empty()
          ? ""
          : fmt::format(" but the same mix within {}",
                        options.joins_findings() ? "the findings" : listed(options.as_one)));
}

std::string population(const Summary& summary) {
  const bool skips_some = summary.options.cannot_tell == CannotTell::leave_out;
  return patients_like(summary) +
         (skips_some ? ", and only for images that could be labelled" : "");
}

/// The worst first.
std::string shares_by_class(std::vector<std::pair<double, std::string>> shares) {
  constexpr std::size_t most = 20;
  std::ranges::stable_sort(shares, std::greater{}, &std::pair<double, std::string>::first);
  std::vector<std::string> shown;
  for (std::size_t k = 0; k < std::min(shares.size(), most); ++k) shown.push_back(shares[k].second);
  return fmt::format("{}{}", fmt::join(shown, ", "), shares.size() > most ? " and others" : "");
}

std::string wrong_by_class(const Summary& summary, const Acceptance& found) {
  std::vector<std::pair<double, std::string>> shares;
  for (std::size_t c = 0; c < found.class_rows.size(); ++c) {
    if (found.class_rows[c] == 0) continue;
    const double share =
        static_cast<double>(found.class_wrong[c]) / static_cast<double>(found.class_rows[c]);
    shares.emplace_back(share, fmt::format("{:.0f}% of {} with {}", 100 * share,
                                           found.class_rows[c], summary.classes[c]));
  }
  return fmt::format(
      "Of each class's calibration patients, these were wrongly cleared of it without review: {}.",
      shares_by_class(std::move(shares)));
}

std::string finding_sensitivities(const Summary& summary) {
  std::vector<std::pair<double, std::string>> shares;
  for (std::size_t k = 0; k < summary.finding_coverages.size(); ++k) {
    const double share = summary.finding_coverages[k];
    if (summary.by_class[k].rows > 0)
      shares.emplace_back(-share, fmt::format("{} {:.0f}%", summary.findings[k], 100 * share));
  }
  return fmt::format(
      "No finding has a guarantee of its own. Among the calibration patients, each one's "
      "sensitivity was: {}.",
      shares_by_class(std::move(shares)));
}

}  // namespace

std::string_view answered_units(const Summary& summary) {
  const std::optional<Per> per = summary.options.per;
  return !per ? "images" : per == Per::slide ? "slides" : "patients";
}

std::string describe_guarantee(const Summary& summary, const Alpha& alpha) {
  const FitOptions& options = summary.options;
  const std::string condition = certainty(summary, alpha) + ", " + population(summary);
  if (!summary.findings.empty())
    return fmt::format("{}; both hold {}.", promise_of_findings(summary, alpha), condition);
  if (!summary.acceptance) {
    return fmt::format("{}, so {} a wrong answer without review. This holds {}.",
                       promise_of_sets(summary, alpha),
                       alpha.by_class.empty() && !is_approximate(summary)
                           ? fmt::format("at most {} get", share_text(alpha.overall))
                           : "only the rest can get",
                       condition);
  }
  const std::string bound = share_text(options.max_error.value_or(0));
  if (!summary.acceptance->threshold) {
    return fmt::format(
        "Every case goes to review, since no threshold keeps the error to {}. {}, {}.", bound,
        promise_of_sets(summary, alpha), condition);
  }
  return fmt::format(
      "Of the answers given without review, at most {} are wrong, {}, and nothing is promised for "
      "any one class. This is {}, and {} of possible support sets give either a threshold that "
      "keeps it or none.",
      bound,
      uses_groups(summary) && !options.per ? "counting one random image of each new patient"
      : options.per == Per::group
          ? "judging each new patient on all their images together"
          : counting(summary, "") + (uses_groups(summary) ? " new patient" : ""),
      population(summary), share_text(options.confidence.value_or(0)));
}

std::vector<std::string> describe_costs(const Summary& summary) {
  std::vector<std::string> all;
  if (const auto& found = summary.acceptance; found && found->threshold) {
    all.push_back(describe_acceptance(summary).value_or(""));
    if (!found->class_rows.empty()) all.push_back(wrong_by_class(summary, *found));
  }
  if (summary.options.joins_findings()) all.push_back(finding_sensitivities(summary));
  for (std::size_t c = 0; summary.findings.empty() && c < summary.classes.size(); ++c) {
    if (std::cmp_not_equal(summary.outcomes.ranked_as(c), c) || !summary.outcomes.is_as_one(c))
      continue;
    all.push_back(fmt::format(
        "None of {} has a guarantee of its own, so a rare one may be missed far more often. Their "
        "labelled rows must be a random sample of {}.",
        listed(classes_of(summary, summary.outcomes.of(c))), ranked_name(summary, c)));
  }
  return all;
}

std::vector<std::string> describe_limits(const Summary& summary) {
  const FitOptions& options = summary.options;
  std::vector<std::string> all{
      "It is not for any one patient: an answer can be wrong.",
      fmt::format("It is not for another site, scanner, stain or kind of patient, nor for any one "
                  "{}sex or age group alone.",
                  is_by_source(options.guarantee) ? "" : "site, "),
      "It is for diagnoses as they were labelled, and not for a diagnosis that was never among the "
      "labels.",
      "It is not for a patient who is in the support set."};
  if (options.max_error || !is_by_class(options.guarantee))
    all.emplace_back(
        "It is not for any one class, and stops when one becomes more or less common.");
  if (groups_repeat(summary) && uses_groups(summary) && !is_approximate(summary))
    all.push_back(
        fmt::format("It counts patients, so the share of all {0}, or of first {0}, may be worse.",
                    answered_units(summary)));
  if (options.cannot_tell == CannotTell::leave_out)
    all.emplace_back(
        "It is not for an image whose class a reader could not tell. Such images get sets too, "
        "which may miss far more often.");
  if (options.per)
    all.push_back(fmt::format(
        "It is for whole {}, of the sizes that were labelled, and not for a tile or image.",
        answered_units(summary)));
  return all;
}

}  // namespace coverset
