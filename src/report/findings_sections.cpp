#include <algorithm>
#include <numeric>

#include "report/rate_table.h"
#include "report/row_plots.h"
#include "report/run_sections.h"

namespace coverset::report {
namespace {

Markup measured_findings(const Run& run, const Evaluation& result) {
  const bool joint = run.summary.options.joins_findings();
  std::vector<CoverageRow> kept;
  RateTable ruling_out{"Finding", "Have it", "Kept", "By patient", "Ruled out", "NPV", "AUROC"};
  RateTable calling{"Finding", "Have it", "Rightly", "Falsely", "By patient", "PPV"};
  for (std::size_t k = 0; k < result.by_finding.size(); ++k) {
    const FindingFigures& one = result.by_finding[k];
    const std::string& name = run.summary.findings[k];
    const Coverage& positives = result.by_class[k];
    if (one.positives > 0) {
      kept.push_back({name, positives.by_group, positives.by_group_interval,
                      1 - run.counts.rule.alpha[k], "of " + count_text(positives.groups),
                      std::ranges::count(result.shortfalls, name, &Shortfall::label) > 0});
    }
    if (k >= most_rows) continue;
    ruling_out.row(name, count_text(one.positives))
        .rate(one.sensitivity)
        .rate(positives.rate_by_group())
        .rate(one.specificity)
        .rate(one.ruled_out_value)
        .number(result.auroc_by_label.empty() ? Rate() : result.auroc_by_label[k]);
    calling.row(name, count_text(one.positives))
        .rate(one.present)
        .rate(one.falsely_present)
        .rate(result.by_class[result.by_finding.size() + k].rate_by_group().complement())
        .rate(one.present_value);
  }
  return figure("Sensitivity",
                fmt::format("How often the set kept a finding, counting each patient once. {}",
                            joint ? "Nothing is guaranteed for any one finding. The line is the "
                                    "rate for all together."
                                  : "The line is the guaranteed coverage."),
                coverage_plot(kept)) +
         figure("Ruling a finding out",
                "Kept is the share of the images with it whose set held it (sensitivity), and by "
                "patient is the figure that the promise is for. Ruled out is the share of the "
                "images without it whose set did not (specificity). NPV is the share without it "
                "among those ruled out. Under each figure is its 95% interval.",
                ruling_out.html()) +
         figure("Calling it present",
                "It is called present rightly in that share of the images with it, and falsely in "
                "that share of those without, which the promise bounds by patient. PPV is the "
                "share with it among those called present.",
                calling.html());
}

}  // namespace

std::pair<Verdict, std::string> findings_sentence(const Run& run) {
  if (run.evaluation && !run.evaluation->shortfalls.empty()) {
    return {Verdict::alarm,
            fmt::format("On {}, {} is short of its guarantee by more than sampling variation.",
                        rows_text(run), run.evaluation->shortfalls[0].what())};
  }
  if (run.shift && run.shift->alarm)
    return {Verdict::alarm,
            fmt::format("These {} are unlike the labelled ones, so the guarantee may not hold.",
                        rows_text(run))};
  if (run.evaluation)
    return {Verdict::agrees,
            fmt::format("On {}, nothing is short of the guarantee by more than sampling variation.",
                        rows_text(run))};
  return {
      Verdict::unknown,
      fmt::format("Without labels, the guarantee could not be measured on {}.", rows_text(run))};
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
