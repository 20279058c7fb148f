#include <fmt/format.h>

#include "console.h"
#include "evaluation_text.h"
#include "summary_text.h"

namespace coverset::cli {

namespace {

Reporting reporting(const Arguments& arguments) {
  if (arguments.report.empty()) return Reporting::none;
  return arguments.thumbnails ? Reporting::with_thumbnails : Reporting::figures;
}

std::string decisions_text(std::map<std::int32_t, std::size_t> counts, const Summary& summary) {
  constexpr std::int32_t few_labels = 20;
  const auto labels = static_cast<std::int32_t>(summary.labels().size());
  if (!summary.findings.empty()) counts.try_emplace(Prediction::no_finding);
  for (std::int32_t c = 0; summary.findings.empty() && labels <= few_labels && c < labels; ++c)
    counts.try_emplace(c);
  const std::size_t reviewed = counts[Prediction::review];
  std::size_t rows = 0;
  std::string text;
  for (const auto& [decision, count] : counts) {
    rows += count;
    if (decision != Prediction::review)
      text += fmt::format("{} as {}, ", count, decision_name(decision, summary.labels()));
  }
  return fmt::format("Decisions for {} {}{}: {}{} to review", rows,
                     summary.options.per ? name_of(*summary.options.per) : "row",
                     rows == 1 ? "" : "s", text, reviewed);
}

}  // namespace

Deployment deploy(const Arguments& arguments, const Listener& listener) {
  const Predictor predictor = Predictor::load(arguments.predictor);
  DeployOptions options = arguments.deploy;
  options.seed = arguments.seed;
  options.independent_groups = arguments.independent_groups;
  options.spell = as_flag;
  options.origin = arguments.predictor;
  if (!arguments.alpha.empty())
    options.alpha = Alpha::parse(arguments.alpha, predictor.summary().options.alpha);
  Deployment deployed(predictor, options);
  if (arguments.explain.empty()) return deployed;
  // The options for tables describe the new rows' file, and not this one.
  std::vector<Data> support = arguments.data_at_each(arguments.explain);
  for (Data& data : support) {
    data.given = {};
    const ReadOptions& read = data.read;
    data.read = {.id_column = read.add_features.empty() ? "" : read.id_column,
                 .tile = read.tile,
                 .add_features = read.add_features};
  }
  return deployed.explained_by_all(support, listener);
}

void run_predict(const Arguments& arguments, const Listener& listener) {
  const Deployment deployed = deploy(arguments, listener);
  const RunResult result = deployed.run(arguments.data_at(arguments.data), arguments.output,
                                        reporting(arguments), listener, arguments.report);
  if (arguments.quiet) return;
  static_cast<void>(std::fflush(stdout));
  report_progress(decisions_text(result.decisions, deployed.predictor().summary()));
}

void run_evaluate(const Arguments& arguments, const Listener& listener) {
  const Deployment deployed = deploy(arguments, listener);
  const auto [shift, evaluation, html, decisions, account] = deployed.evaluate(
      arguments.data_at(arguments.data), GroupNames::shared, reporting(arguments), listener,
      arguments.prevalence.empty() ? Prevalence() : parse_prevalence(arguments.prevalence),
      arguments.evidence);
  if (!arguments.report.empty()) write_report(html, arguments.report);
  if (!arguments.json && !arguments.quiet) fmt::print("{}", account_text(account));
  fmt::print("{}",
             arguments.json ? deployed.json(evaluation) : evaluation_text(evaluation, deployed));
}

}  // namespace coverset::cli
