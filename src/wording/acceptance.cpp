// What coverset says of a bound on the error of unreviewed answers.
#include <cmath>

#include "base/beta.h"
#include "conformal/confidence.h"
#include "wording/phrases.h"

namespace coverset {
namespace {

std::string why_no_threshold(const Acceptance& found, double max_error, double confidence,
                             const Summary& summary) {
  const auto passed = static_cast<double>(found.passed);
  const auto rows = static_cast<double>(found.rows);
  const double least = rows_needed(max_error, confidence);
  if (found.passed == 0) {
    return fmt::format(
        "All {} calibration rows go to review for other reasons, such as an empty set.",
        found.rows);
  }
  const double rate = static_cast<double>(found.wrong) / passed;
  if (found.wrong == 0) {
    return fmt::format(
        "Even with no errors, the bound needs {:.0f} answered calibration rows, and there are {}. "
        "That takes a new random sample of at least {} patients.{}",
        least, found.passed, patients_to_label(least * rows / passed, summary), one_look_note);
  }
  const std::string measured = fmt::format(
      "Of the {} most certain of the {} calibration rows, {} {} wrong, so their error could be as "
      "high as {:.1f}%.",
      found.passed, found.rows, found.wrong, found.wrong == 1 ? "is" : "are",
      found.wrong == found.passed
          ? 100
          : 100 * beta_quantile(confidence, rate * passed + 1, (1 - rate) * passed));
  double needed = std::max(passed, least);
  constexpr double most_needed = 1e7;
  while (needed < most_needed && binomial_cdf(rate * needed, needed, max_error) > 1 - confidence)
    needed *= 1.05;
  if (needed >= most_needed)
    return measured +
           " More labels alone would not fix that: allow a larger ‹max_error›, or use a better "
           "encoder or classifier, chosen on other rows."_marked;
  // The scan starts where a quarter of the rows pass.
  const double all = needed * std::min(rows / passed, 4.0);
  return fmt::format(
      "{} If that share of errors held, a new random sample of about {} patients would reach the "
      "bound.{}",
      measured, patients_to_label(std::max(all, rows + 1), summary), one_look_note);
}

}  // namespace

std::optional<std::string> describe_acceptance(const Summary& summary) {
  if (!summary.acceptance) return std::nullopt;
  const Acceptance& found = *summary.acceptance;
  const double max_error = summary.options.max_error.value_or(0);
  const double confidence = summary.options.confidence.value_or(0);
  if (!found.threshold) {
    return fmt::format(
        "no threshold keeps the error to {} with {} confidence, so every row goes to review. {}",
        share_text(max_error), share_text(confidence),
        why_no_threshold(found, max_error, confidence, summary));
  }
  return fmt::format(
      "A row is answered if its top probability is above {:.4g}, as {} of the {} calibration rows "
      "were, {} of them wrongly.",
      *found.threshold, found.passed, found.rows, found.wrong);
}

}  // namespace coverset
