#include <fmt/format.h>

#include "commands.h"
#include "summary_text.h"

namespace coverset::cli {
namespace {

std::string percent_of(std::size_t part, std::size_t whole) {
  return fmt::format("{:.1f}%", 100 * static_cast<double>(part) / static_cast<double>(whole));
}

std::string logged_coverage_text(const Monitoring& result, const Summary& summary) {
  if (result.coverage.rows == 0 && result.chosen_labels && !result.audited)
    return "Coverage: it cannot be measured, since the labels follow the decisions.\n";
  if (result.coverage.rows == 0)
    return paragraph(
        "Coverage: it is not measured, since no true labels are known. Draw cases to label with "
        "`coverset audit`, and give them with --audit, or give others with --labels.");
  std::vector<TextRow> table{{"class", "rows", "coverage", "guaranteed"}};
  for (std::size_t c = 0; c < result.by_class.size(); ++c) {
    const Coverage& own = result.by_class[c];
    if (own.rows == 0) continue;
    table.push_back({printable(summary.classes[c]), std::to_string(own.rows),
                     fmt::format("{:.1f}%", 100 * own.coverage),
                     is_by_class(summary.options.guarantee)
                         ? fmt::format("{:.4g}%", 100 * (1 - result.alpha[c]))
                         : "-"});
  }
  return fmt::format("Coverage: {}. The sets held the true label for {:.1f}% of {} {} rows.\n\n{}",
                     result.shortfalls.empty() ? "no alarm" : "ALARM",
                     100 * result.coverage.coverage, result.coverage.rows,
                     result.audited ? "audited" : "labelled", table_text(table));
}

std::string monitoring_text(const Monitoring& result, const Summary& summary) {
  const Period total = result.total();
  std::string text =
      paragraph(fmt::format("The log has {} answers, from {} to {}. {} went to review.",
                            result.rows, time_text(result.first.time), time_text(total.last.time),
                            percent_of(total.reviewed, total.rows)));
  if (result.evidence) {
    text += paragraph(fmt::format(
        "Shift: {}. {} of the rows look unusual, where about 10% is normal. The test counts {} "
        "rows, one for each patient. Its evidence of a change peaked at {:.2f}, and the alarm "
        "sounds at {:g}.",
        result.shift ? "ALARM" : "no alarm", percent_of(total.least_familiar, total.rows),
        result.counted, *result.evidence, 1 / lasting_shift_level));
  }
  if (result.mix) text += paragraph(describe(*result.mix));
  if (const auto& errors = result.errors) {
    UnreviewedErrors counts = *errors;
    counts.alarm = false;
    text += paragraph(
        fmt::format("Errors: {}. {}", errors->alarm ? "ALARM" : "no alarm", describe(counts)));
  }
  return text + logged_coverage_text(result, summary);
}

}  // namespace

void run_monitor(const Arguments& arguments, const Listener& listener) {
  const Predictor predictor = Predictor::load(arguments.predictor);
  const Summary& summary = predictor.summary();
  // The options for columns describe --labels or, without that, the audit.
  ReadOptions labels = arguments.reading.read;
  ReadOptions audit;
  if (labels.labels.empty() && !arguments.audit.empty()) std::swap(labels, audit);
  audit.labels = arguments.audit;
  const Monitoring result =
      workflow::monitor_audited(predictor, arguments.data, audit, labels, listener);
  if (!arguments.report.empty())
    write_report(monitoring_html(result, summary, arguments.data.filename()), arguments.report);
  fmt::print("{}", arguments.json ? json_of(result, summary) : monitoring_text(result, summary));
}

}  // namespace coverset::cli
