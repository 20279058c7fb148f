#include "evaluation_text.h"

#include <fmt/ranges.h>

#include <cmath>

#include "summary_text.h"

namespace coverset::cli {
namespace {

std::string percent(double share) {
  return std::isnan(share) ? "-" : fmt::format("{:.1f}%", 100 * share);
}

std::string rate_cell(const Rate& rate) {
  if (std::isnan(rate.value)) return "-";
  return fmt::format("{} ({:.1f}-{:.1f})", percent(rate.value), 100 * rate.interval.low,
                     100 * rate.interval.high);
}

std::string area_cell(const Rate& area) {
  if (std::isnan(area.value)) return "-";
  return fmt::format("{:.3f} ({:.3f}-{:.3f})", area.value, area.interval.low, area.interval.high);
}

bool groups_repeat(const Figures& figures) { return figures.overall.groups < figures.overall.rows; }

std::string three_answers(const Evaluation& result, const Summary& summary) {
  const DecisionFigures& decisions = result.decisions;
  const std::string_view where = decisions.reweighted ? " at the given prevalence" : "";
  std::string text = fmt::format(
      "Coverage: the set held {} for {} of {} cases{}\nAnswered without review{}: {}\nWrong, of "
      "those answers{}: {}\n",
      summary.findings.empty() ? "the truth" : "every finding", rate_cell(result.overall.rate()),
      result.overall.rows,
      groups_repeat(result) ? fmt::format(", and {} by patient", percent(result.overall.by_group))
                            : "",
      where, rate_cell(decisions.reviewed.complement()), where, rate_cell(decisions.error));
  if (const auto& triage = decisions.triage) {
    text += std::isnan(triage->referred_ill.value)
                ? "None was referred"
                : fmt::format("Of the referred, {} are ill", rate_cell(triage->referred_ill));
    text += std::isnan(triage->ill_cleared.value)
                ? ". None is ill\n"
                : fmt::format(". Of the ill, {} were cleared\n", rate_cell(triage->ill_cleared));
  }
  return text;
}

std::vector<TextRow> class_rows(const Figures& figures, const Summary& summary) {
  const DecisionFigures& decisions = figures.decisions;
  const bool has_values = summary.outcomes.empty() && !decisions.by_outcome.empty();
  const auto coverage_cells = [&](const std::string& name, const Coverage& own) {
    TextRow row{name, std::to_string(own.rows), rate_cell(own.rate())};
    if (groups_repeat(figures)) row.push_back(percent(own.by_group));
    return row;
  };
  std::vector<TextRow> table{{"class", "cases", "coverage"}};
  if (groups_repeat(figures)) table[0].emplace_back("by patient");
  table[0].insert(table[0].end(), {"in review", "answered wrongly"});
  if (has_values) table[0].emplace_back("PPV of answers");
  for (std::size_t c = 0; c < summary.classes.size(); ++c) {
    TextRow& row = table.emplace_back(coverage_cells(summary.classes[c], figures.by_class[c]));
    row.insert(row.end(), {percent(decisions.by_class[c].reviewed.value),
                           percent(decisions.by_class[c].wrong.value)});
    if (has_values) row.push_back(percent(decisions.by_outcome[c].answer_value.value));
  }
  for (const auto& [c, own] : figures.as_one)
    table.push_back(coverage_cells(summary.labels()[summary.outcomes.of(c)] + ", as one", own));
  return table;
}

std::vector<TextRow> finding_rows(const Figures& figures, const Summary& summary) {
  const bool repeats = groups_repeat(figures);
  std::vector<TextRow> table{{"finding", "cases", "sensitivity"}};
  if (repeats) table[0].emplace_back("by patient");
  table[0].insert(table[0].end(), {"specificity", "falsely present", "PPV of present"});
  for (std::size_t k = 0; const FindingFigures& one : figures.by_finding) {
    table.push_back(
        {summary.findings[k], std::to_string(one.positives), rate_cell(one.sensitivity)});
    if (repeats) table.back().push_back(percent(figures.by_class[k].by_group));
    table.back().insert(table.back().end(),
                        {percent(one.specificity.value), percent(one.falsely_present.value),
                         percent(one.present_value.value)});
    ++k;
  }
  for (const auto& [c, own] : figures.as_one) {
    table.push_back({"all, as one", std::to_string(own.rows), rate_cell(own.rate())});
    if (repeats) table.back().push_back(percent(own.by_group));
  }
  return table;
}

std::string verdict_text(const Evaluation& result, const Deployment& deployment) {
  if (!result.shortfalls.empty())
    return "Coverage is SHORT of the guarantee by more than sampling variation; see the warning\n";
  auto names =
      classes_below_target(result, deployment.predictor().summary(), deployment.rule().alpha);
  if (names.empty() &&
      result.overall.by_group_interval.high < 1 - std::ranges::max(deployment.rule().alpha) &&
      result.by_finding.empty())
    names.emplace_back("all classes together");
  if (names.empty()) return {};
  return paragraph(fmt::format("Below the target, as an unlucky support set can be: {}",
                               fmt::join(names, ", ")));
}

std::string subgroups_text(const Subgroups& column) {
  std::vector<TextRow> table{
      {printable(column.column), "cases", "coverage", "answered", "wrong, of those", "AUROC"}};
  bool any_too_small = false;
  for (const Subgroup& one : column.by_value) {
    const Figures& own = one.figures;
    const auto cell = [&](const Rate& rate) {
      return one.is_too_small() ? percent(rate.value) + " *" : rate_cell(rate);
    };
    table.push_back({printable(one.value), std::to_string(own.overall.rows),
                     cell(own.overall.rate()), cell(own.decisions.reviewed.complement()),
                     cell(own.decisions.error), one.is_too_small() ? "*" : area_cell(own.auroc)});
    any_too_small |= one.is_too_small();
  }
  return '\n' + table_text(table) +
         (any_too_small ? fmt::format("  * Too small for an interval: under {} patients\n",
                                      Subgroup::least_groups)
                        : "");
}

}  // namespace

std::string evaluation_text(const Evaluation& result, const Deployment& deployment) {
  const Summary& summary = deployment.predictor().summary();
  std::string text = three_answers(result, summary);
  text += table_text((summary.findings.empty() ? class_rows : finding_rows)(result, summary));
  text += verdict_text(result, deployment);
  text += fmt::format("Set size: {:.2f} of {} labels. AUROC: {}. Brackets hold 95% intervals\n",
                      result.overall.size, summary.labels().size(), area_cell(result.auroc));
  if (result.unknown.rows > 0)
    text += fmt::format("Unknown labels: {} more cases, of which {} were answered without review\n",
                        result.unknown.rows, percent(result.unknown.answered_rate()));
  text += guarantee_text(summary, deployment.alpha());
  for (const Subgroups& column : result.subgroups) text += subgroups_text(column);
  return text;
}

}  // namespace coverset::cli
