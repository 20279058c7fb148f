#include "report/clinic_promise.h"

#include <fmt/ranges.h>

#include <map>

#include "wording/phrases.h"

namespace coverset::report {
namespace {

std::string in_100(double rate) { return fmt::format("{:.4g} in 100", 100 * rate); }

std::string promised_rates(const Run& run) {
  const Summary& summary = run.summary;
  const Guarantee guarantee = summary.options.guarantee;
  const std::string_view where = is_by_source(guarantee) ? " at each site" : "";
  if (!is_by_class(guarantee)) {
    return fmt::format(
        "Over all patients together{}, at most {} have their own diagnosis ruled out. Nothing is "
        "promised for any one diagnosis, and a rare one may be missed far more often.",
        where, in_100(run.options.alpha.overall));
  }
  std::map<double, std::vector<std::string>> by_rate;
  for (std::size_t c = 0; c < summary.classes.size(); ++c) {
    if (summary.outcomes.of(c) != cleared_outcome(summary))
      by_rate[run.counts.rule.alpha[c]].push_back(summary.classes[c]);
  }
  std::vector<std::string> rates;
  rates.reserve(by_rate.size());
  for (const auto& [rate, classes] : by_rate)
    rates.push_back(fmt::format("{} patients with {}", in_100(rate), in_words(classes, "or")));
  constexpr std::size_t most_rates = 3;
  if (rates.size() > most_rates || (rates.size() == 1 && summary.outcomes.empty()))
    rates = {fmt::format("{} patients with any one diagnosis", in_100(by_rate.rbegin()->first))};
  return fmt::format(
      "The diagnosis is wrongly ruled out for at most {}. That holds for each diagnosis alone{}, "
      "however common it is.",
      fmt::join(rates, ", and "), where);
}

std::string people(std::size_t rows, std::size_t groups, bool known, std::optional<Per> per) {
  if (per == Per::group) return count_text(rows) + " patients";
  const std::string counted = count_text(rows) + (per ? " slides" : " images");
  if (!known || groups == rows) return counted + (known ? ", each of a different patient" : "");
  return fmt::format("{} of {} patients", counted, count_text(groups));
}

}  // namespace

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
  const FitOptions& options = run.summary.options;
  const std::string sure = share_text(options.confidence.value_or(0));
  if (options.max_error) {
    return paragraph(
        fmt::format("Of the answers given without review, at most {} are wrong, counting one image "
                    "of each patient. We are {} confident of that for this particular tool. It is "
                    "over all answers together, so a rare diagnosis may be missed far more often.",
                    in_100(*options.max_error), sure));
  }
  std::string certainty =
      "It is an average over the labelled images that might have been collected, so this "
      "particular tool may do somewhat better or worse.";
  if (options.confidence) {
    certainty = fmt::format("We are {} confident of that for this particular tool", sure);
    certainty += options.guarantee == Guarantee::marginal
                     ? "."
                     : fmt::format(", and at least {} confident of all its promises at once.",
                                   share_text(joint_confidence(run.summary, run.options.alpha)));
  }
  return paragraph(promised_rates(run) + ' ' + certainty);
}

Markup measurement_in_plain_words(const Run& run, const Evaluation& result) {
  const Summary& summary = run.summary;
  const bool grouped = result.overall.groups < result.overall.rows;
  std::string text =
      fmt::format("The tool was fitted on {}. It was tested on {} that it had not seen, in {}",
                  people(summary.rows, summary.groups, uses_groups(summary), summary.options.per),
                  people(result.overall.rows, result.overall.groups, grouped, summary.options.per),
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

Markup limits_in_plain_words(const Run& run) {
  const FitOptions& options = run.summary.options;
  const bool needs_mix = options.max_error || !is_by_class(options.guarantee);
  Markup items;
  for (const std::string_view item :
       {"With another site, scanner, stain or kind of patient than the labelled images had.",
        "For a diagnosis that was not among the labels.",
        needs_mix ? "When any diagnosis becomes more or less common." : "",
        "For any one patient: an answer can be wrong."}) {
    if (!item.empty()) items += markup("<li>{}</li>", item);
  }
  return markup("<ul>{}</ul>\n", items);
}

}  // namespace coverset::report
