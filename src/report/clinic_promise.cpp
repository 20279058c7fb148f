#include "report/clinic_promise.h"

#include <fmt/ranges.h>

#include "report/model_card.h"
#include "wording/phrases.h"

namespace coverset::report {

std::string in_words(std::span<const std::string> names, std::string_view conjunction) {
  constexpr std::size_t most = 6;
  std::vector<std::string> shown;
  for (const std::string& name : names.first(std::min(names.size(), most)))
    shown.push_back(short_name(name));
  if (names.size() > most) shown.back() = fmt::format("{} others", names.size() - most + 1);
  if (shown.size() < 2) return shown.empty() ? "" : shown[0];
  return fmt::format("{} {} {}", fmt::join(shown.begin(), shown.end() - 1, ", "), conjunction,
                     shown.back());
}

Markup promise_in_plain_words(const Run& run) {
  const Summary& summary = run.summary;
  Markup promise = promise_paragraphs(summary, run.options.alpha);
  if (summary.options.max_error) return promise;
  // The diagnosis that this particular tool may be furthest off for.
  std::optional<std::size_t> widest;
  Interval range;
  double reach = -1;
  for (std::size_t c = 0; c < summary.classes.size(); ++c) {
    const double alpha = run.counts.rule.alpha[c];
    const Interval own = likely_coverage(summary, c, alpha);
    if (summary.outcomes.of(c) == cleared_outcome(summary) || 1 - alpha - own.low <= reach)
      continue;
    std::tie(widest, range, reach) = std::tuple(c, own, 1 - alpha - own.low);
  }
  if (!widest) return promise;
  return promise +
         paragraph(fmt::format(
             "Of tools fitted on so many labelled patients, 9 in 10 miss between {:.0f} and {:.0f} "
             "in 100{}, and 1 in 20 misses more.",
             std::floor(100 * (1 - range.high)), std::ceil(100 * (1 - range.low)),
             is_by_class(summary.options.guarantee)
                 ? " patients with " + short_name(ranked_name(summary, *widest))
                 : " patients"));
}

Markup measurement_in_plain_words(const Run& run, const Evaluation& result) {
  const Summary& summary = run.summary;
  const bool grouped = result.overall.groups < result.overall.rows;
  std::string text =
      fmt::format("The tool was fitted on {}. It was tested on {} that it had not seen, in {}",
                  people(summary.rows, summary.groups, uses_groups(summary), summary),
                  people(result.overall.rows, result.overall.groups, grouped, summary),
                  short_name(run.options.input));
  std::vector<std::string> sources;
  sources.reserve(result.by_source.size());
  for (const SourceCoverage& source : result.by_source) sources.push_back(source.name);
  text += sources.empty() ? "." : fmt::format(", from {}.", in_words(sources, "and"));
  if (const auto cleared = cleared_outcome(summary);
      cleared && !result.decisions.by_outcome.empty()) {
    const std::size_t sought = result.overall.rows - result.decisions.by_outcome[*cleared].rows;
    text += fmt::format(" Of those, {} should not be cleared.", count_text(sought));
  }
  if (!uses_groups(summary))
    text += " Each labelled image was assumed to be of a different patient.";
  text += result.decisions.reweighted
              ? " The counts above are estimates for a population with the mix of diagnoses that "
                "was asked for. They are not a promise."
              : " The counts above have the test's own mix of diagnoses, "
                "which may not be your clinic's.";
  return paragraph(text);
}

}  // namespace coverset::report
