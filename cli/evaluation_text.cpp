#include "evaluation_text.h"

#include <fmt/ranges.h>

#include "summary_text.h"

namespace coverset::cli {
namespace {

std::string percent(double share) { return fmt::format("{:.1f}%", 100 * share); }

std::string interval_text(const Interval& interval) {
  return fmt::format("{} to {}", percent(interval.low), percent(interval.high));
}

TextRow table_row(const std::string& name, const Coverage& part) {
  if (part.rows == 0) return {name, "0"};
  return {name, std::to_string(part.rows), percent(part.coverage), interval_text(part.interval)};
}

TextRow row_with_size(const std::string& name, const Coverage& part) {
  TextRow row = table_row(name, part);
  if (part.rows > 0) row.push_back(fmt::format("{:.2f}", part.size));
  return row;
}

/// With one source, these would repeat the figures above them.
std::string sources_text(const Evaluation& result, const Summary& summary) {
  if (result.by_source.size() < 2) return {};
  std::vector<TextRow> sources{{"source", "rows", "coverage", "95% interval", "size"}};
  std::vector<TextRow> cells{{"source", "class", "rows", "coverage", "95% interval", "size"}};
  for (const auto& [name, overall, by_class] : result.by_source) {
    sources.push_back(row_with_size(printable(name), overall));
    for (const auto& [c, part] : by_class) {
      TextRow& row = cells.emplace_back(row_with_size(summary.classes[c], part));
      row.insert(row.begin(), printable(name));
    }
  }
  return fmt::format("{}\n{}{}\n", table_text(sources), table_text(cells, 2),
                     is_by_source(summary.options.guarantee)
                         ? ""
                         : "\nCoverage is not guaranteed for each source. For that, fit with "
                           "--guarantee source.\n");
}

std::string rate_cell(const Rate& rate) {
  if (std::isnan(rate.value)) return "-";
  return fmt::format("{} ({:.1f}-{:.1f})", percent(rate.value), 100 * rate.interval.low,
                     100 * rate.interval.high);
}

std::string decision_figures_text(const DecisionFigures& figures, const Summary& summary) {
  std::string text = fmt::format(
      "Decisions{}, with 95% intervals that count each group once:\n  Sent to review: {}\n  Wrong, "
      "of those answered: {}\n",
      figures.reweighted ? " at the given prevalence" : "", rate_cell(figures.reviewed),
      rate_cell(figures.error));
  if (figures.by_outcome.empty()) return text;
  const std::string kind = summary.outcomes.empty() ? "class" : "outcome";
  std::vector<TextRow> by_truth{{kind, "prevalence", "sensitivity", "specificity", "in review"}};
  std::vector<TextRow> by_answer{{kind, "decided", "PPV", "NPV"}};
  for (std::size_t o = 0; const OutcomeFigures& one : figures.by_outcome) {
    const std::string& name = summary.labels()[o++];
    by_truth.push_back({name, percent(one.share), rate_cell(one.sensitivity),
                        rate_cell(one.specificity), rate_cell(one.reviewed)});
    by_answer.push_back({name, rate_cell(one.decided), rate_cell(one.positive_value),
                         rate_cell(one.negative_value)});
  }
  return fmt::format(
      "{}\n{}\n{}\n{}", text, table_text(by_truth), table_text(by_answer),
      paragraph(fmt::format(
          "In these tables a row in review counts as positive for every {0}, since a person still "
          "decides it. So PPV is the share that has the {0} among the rows that were answered with "
          "it or sent to review.",
          kind)));
}

std::string below_target_text(const Evaluation& result, const Deployment& deployment) {
  const auto names =
      classes_below_target(result, deployment.predictor().summary(), deployment.rule().alpha);
  if (names.empty()) return {};
  return paragraph(fmt::format(
             "Below the target: {}. An unlucky support set could explain that, so no alarm sounds. "
             "Fitting on more labelled rows makes it less likely.",
             fmt::join(names, ", "))) +
         '\n';
}

std::string findings_figures_text(const Evaluation& result, const Summary& summary) {
  std::vector<TextRow> table{
      {"finding", "positives", "sensitivity", "specificity", "present", "falsely"}};
  const bool repeats = result.overall.groups < result.overall.rows;
  if (repeats) table[0].insert(table[0].end(), {"sens. by group", "false by group"});
  for (std::size_t k = 0; const FindingFigures& one : result.by_finding) {
    const auto cell = [](const Rate& rate) {
      return std::isnan(rate.value) ? "-" : percent(rate.value);
    };
    table.push_back({summary.findings[k++], std::to_string(one.positives),
                     rate_cell(one.sensitivity), rate_cell(one.specificity), cell(one.present),
                     cell(one.falsely_present)});
    if (!repeats) continue;
    table.back().push_back(cell({result.by_class[k - 1].by_group}));
    table.back().push_back(cell({1 - result.by_class[k - 1 + summary.findings.size()].by_group}));
  }
  const Coverage& overall = result.overall;
  std::string text = '\n' + table_text(table) + '\n';
  text += paragraph(fmt::format(
      "Sensitivity is how often the set keeps a finding that the image has. Specificity is how "
      "often the set rules out a finding that the image lacks. The next two columns show how often "
      "a finding is called present when the image has it, and falsely when it does not. Brackets "
      "hold 95% intervals that count each group once.{}",
      repeats ? " The guarantee is for one random image from a new group, which is what the "
                "columns by group measure."
              : ""));
  if (!result.shortfalls.empty())
    text +=
        "A finding falls SHORT of its guarantee by more than sampling variation; see the warning\n";
  text += fmt::format("\nSet size: mean {:.2f} of {} findings, on {} rows\n", overall.size,
                      summary.findings.size(), overall.rows);
  text += fmt::format("Every finding is ruled out: {}\n", rate_cell(result.all_ruled_out));
  return text + fmt::format("The set holds all of a row's findings: {}{}\n",
                            rate_cell({overall.coverage, overall.interval}),
                            summary.options.all_findings
                                ? ""
                                : ". To guarantee that, fit with --all-findings");
}

}  // namespace

std::string evaluation_text(const Evaluation& result, const Deployment& deployment) {
  const Summary& summary = deployment.predictor().summary();
  const Coverage& overall = result.overall;
  std::string text = fmt::format("Method: {}{}{}\n", describe_method(summary),
                                 deployment.options().smooth ? ", smoothed" : "",
                                 deployment.rule().plain ? ", plain sets" : "");
  text += guarantee_text(summary, deployment.alpha());
  if (!summary.findings.empty()) return text + findings_figures_text(result, summary);
  text += fmt::format("\nCoverage: {} of {} rows (95% interval {})\n", percent(overall.coverage),
                      overall.rows, interval_text(overall.interval));
  if (!result.shortfalls.empty()) {
    text += "Coverage is SHORT of the guarantee by more than sampling variation; see the warning\n";
  } else if (overall.interval.high < 1 - deployment.alpha().overall) {
    text +=
        "That is below the target, though an unlucky support set could explain it.\nFitting on "
        "more labelled rows would bring it closer.\n";
  }
  if (overall.groups < overall.rows) {
    text += fmt::format("Mean coverage of the {} groups: {}; intervals count each group once\n",
                        overall.groups, percent(result.coverage_by_group));
  }
  text += fmt::format(
      "Set size: mean {:.2f} of {} labels, median {}; {} hold one label, {} are empty\n",
      overall.size, summary.labels().size(), result.median_size, percent(result.singleton_rate),
      percent(result.empty_rate));
  text += fmt::format("Balanced accuracy: {}\n", percent(result.balanced_accuracy));
  text += fmt::format("Mean gap between a class's coverage and its target (CCV): {:.1f} points\n",
                      result.ccv);

  std::vector<TextRow> classes{{"class", "rows", "coverage", "95% interval", "size"}};
  for (std::size_t c = 0; const Coverage& part : result.by_class) {
    classes.push_back(row_with_size(summary.classes[c++], part));
  }
  std::vector<TextRow> sizes{{"set size", "rows", "coverage", "95% interval"}};
  for (const auto& [size, part] : result.by_size)
    sizes.push_back(table_row(std::to_string(size), part));
  return fmt::format(
      "{}\n{}\n{}{}\nCoverage is not guaranteed for each set size: a set with one label can be "
      "wrong.\n\n{}",
      text, table_text(classes),
      below_target_text(result, deployment) + sources_text(result, summary), table_text(sizes),
      decision_figures_text(result.decisions, summary));
}

}  // namespace coverset::cli
