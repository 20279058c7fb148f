#include <algorithm>
#include <numeric>

#include "report/row_plots.h"
#include "report/run_sections.h"
#include "wording/phrases.h"

namespace coverset::report {
namespace {

std::string with_interval(const Rate& rate) {
  if (std::isnan(rate.value)) return "-";
  return fmt::format("{} ({} to {})", percent(rate.value), percent(rate.interval.low),
                     percent(rate.interval.high));
}

Markup measured_findings(const Run& run, const Evaluation& result) {
  std::vector<CoverageRow> kept;
  std::vector<std::vector<std::string>> rows{
      {"Finding", "Positives", "Sensitivity", "Specificity", "Called present, rightly", "Falsely"}};
  for (std::size_t k = 0; const FindingFigures& one : result.by_finding) {
    const std::string& name = run.summary.findings[k];
    const double alpha = run.counts.rule.alpha[k++];
    if (one.positives > 0) {
      kept.push_back({name, one.sensitivity.value, one.sensitivity.interval, 1 - alpha,
                      "of " + count_text(one.positives),
                      std::ranges::count(result.shortfalls, name, &Shortfall::label) > 0});
    }
    if (rows.size() > most_rows) continue;
    rows.push_back({name, count_text(one.positives), with_interval(one.sensitivity),
                    with_interval(one.specificity), with_interval(one.present),
                    with_interval(one.falsely_present)});
  }
  return figure("Sensitivity",
                "How often the set kept a finding that the image has. The line is the guaranteed "
                "coverage.",
                coverage_plot(kept)) +
         figure(
             "Each finding",
             "Specificity is how often the set ruled out a finding that the image lacks. The last "
             "two columns show how often the finding was called present in images that have it, "
             "and in images that do not. Brackets hold 95% intervals that count each patient once.",
             table(rows, 1)) +
         (result.overall.groups < result.overall.rows
              ? paragraph(
                    "These figures count images. The guarantee is for one random image of a new "
                    "patient, so they can differ from it where sicker patients have more images.")
              : Markup());
}

}  // namespace

std::pair<Verdict, std::string> findings_sentence(const Run& run) {
  const std::string promise = fmt::format(
      "The sets are guaranteed to hold {} at least {} of the time{}",
      run.summary.options.all_findings ? "all of an image's findings"
                                       : "each finding that an image has",
      coverage_text(run.options.alpha.overall),
      run.options.alpha.by_class.empty() ? "" : " (some findings have their own miss rates)");
  if (run.evaluation && !run.evaluation->shortfalls.empty()) {
    return {Verdict::alarm,
            fmt::format("{}; on {}, {} is short of its guarantee by more than sampling variation.",
                        promise, rows_text(run), run.evaluation->shortfalls[0].what())};
  }
  if (run.shift && run.shift->alarm)
    return {Verdict::alarm,
            fmt::format("{}; these {} are unlike the labelled ones, so the guarantee may not hold.",
                        promise, rows_text(run))};
  if (run.evaluation)
    return {Verdict::agrees,
            fmt::format("{}; on {}, no finding is short of that by more than sampling variation.",
                        promise, rows_text(run))};
  return {Verdict::unknown, fmt::format("{}; without labels that could not be measured on {}.",
                                        promise, rows_text(run))};
}

Markup findings_facts(const Run& run) {
  const RunCounts& found = run.counts;
  const auto rows = static_cast<double>(found.rows);
  std::vector<Fact> all{
      {percent(static_cast<double>(found.all_ruled_out) / rows), "have every finding ruled out"},
      {fmt::format(
           "{:.2f}",
           std::accumulate(found.kept_findings.begin(), found.kept_findings.end(), 0.0) / rows),
       fmt::format("of {} findings in a set", count_text(found.kept_findings.size()))}};
  if (run.evaluation)
    all.push_back({percent(run.evaluation->overall.coverage), "keep all their findings"});
  return facts(all);
}

Markup findings_section(const Run& run) {
  std::vector<SharesRow> rows;
  const auto share = [&](std::size_t count) {
    return static_cast<double>(count) / static_cast<double>(run.counts.rows);
  };
  for (std::size_t k = 0; const std::string& name : run.summary.findings) {
    const double kept = share(run.counts.kept_findings[k]);
    rows.push_back({name,
                    {kept},
                    fmt::format("{}; {} present", percent(kept, 0),
                                percent(share(run.counts.present_findings[k++]), 0))});
  }
  return section("Findings", (run.evaluation ? measured_findings(run, *run.evaluation) : Markup()) +
                                 figure("Not ruled out",
                                        "The share of all rows whose set holds each finding, and "
                                        "on which it is called present.",
                                        shares_plot(rows, std::array{Key{"", blue}})));
}

}  // namespace coverset::report
