#include "comparison_text.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "console.h"
#include "summary_text.h"

namespace coverset::cli {
namespace {

std::string practitioner_text(const Report& report, const CompareOptions& options) {
  std::string text;
  for (const double alpha : options.alphas) {
    text += fmt::format("\nSet size by labelled rows per class (shots), at alpha {}\n", alpha);
    text += sets_table(report, options,
                       [&](const Setting&, const SetSetting& sets) { return sets.alpha == alpha; });
  }
  return text;
}

std::string heading(const TaskSummary& task) {
  std::string text = fmt::format("== {} ==\n", task.origin);
  if (!task.sources.empty()) {
    return text +
           paragraph(fmt::format(
               "{} rows of {} classes, in {} groups, from {} sources{}. Each draw splits "
               "every source's groups 60/10/20/10, to train, validate, calibrate and test.",
               task.rows, task.classes.size(), task.groups, task.sources.size(),
               task.copies > 0 ? fmt::format(", with {} augmented copies", task.copies) : ""));
  }
  const std::string test = task.test_origin
                               ? fmt::format("Every draw is tested on the {} rows of {}.",
                                             task.test_rows, *task.test_origin)
                               : fmt::format(
                                     "Each draw is tested on about {} rows of other groups, with "
                                     "every class weighted equally.",
                                     task.test_rows);
  return text + paragraph(fmt::format("{} rows of {} classes, in {} groups. {}", task.rows,
                                      task.classes.size(), task.groups, test));
}

std::string legend(const Comparison& comparison, std::span<const Report> reports) {
  const CompareOptions& options = comparison.options();
  std::vector<TextRow> methods;
  for (const MethodSummary& method : comparison.methods())
    methods.push_back({method.name, method.description});
  std::string text = "\nMethods\n" + table_text(methods, 2) + '\n';

  const bool by_class = options.guarantee == Guarantee::per_class;
  text +=
      paragraph(options.seeds == 1 ? "Figures are from one draw, so they have no standard errors "
                                     "and coverage is not checked."
                                   : fmt::format("Figures are means of {} draws, the same for "
                                                 "every method, with standard errors in brackets.",
                                                 options.seeds));
  if (options.protocol == Protocol::ce_vits) {
    text += paragraph(fmt::format(
        "Sets use the {} score at alpha {}{}. The marginal guarantee covers all sources together, "
        "and the source guarantee covers each one.",
        title_of(options.scores[0]), options.alphas[0], options.smooth ? ", smoothed" : ""));
  } else {
    text += paragraph(fmt::format(
        "The {} guarantee covers {}{}. Accuracy is the mean over classes, in percent. CCV "
        "(class-conditional coverage violation) is the mean gap between a class's coverage and the "
        "target, in percentage points.",
        by_class ? "class" : "marginal", by_class ? "each class" : "all classes together",
        options.smooth ? ", and p-values are smoothed" : ""));
  }
  const auto has_shortfall = [](const Report& report) {
    return std::ranges::any_of(report.results, &Result::falls_short);
  };
  if (std::ranges::any_of(reports, has_shortfall)) {
    text += paragraph(fmt::format(
        "SHORT: coverage{} is too far below 1 - alpha to be explained by sampling variation{}.",
        by_class ? ", overall or of a class," : "",
        has_mean(options, comparison.tasks()) ? "; in the mean, on some data set" : ""));
  }
  text += paragraph(spelled(plain_sets_note, as_flag));
  if (const auto caveat = describe_balance(options)) text += paragraph(spelled(*caveat, as_flag));
  if (options.ignore_groups) {
    text += paragraph(
        "Groups were ignored. If rows share patients or slides, these figures and "
        "guarantees say nothing about new ones.");
  }
  if (!options.protocol) {
    text += paragraph(
        "If you choose a method from these results, it will look too good on these rows. To keep "
        "its guarantee, fit it on other rows.");
  }
  return text;
}

}  // namespace

std::string whole_percent(double share) {
  return std::isnan(share) ? "-" : fmt::format("{:.0f}", 100 * share);
}

std::string mean_text(const Mean& mean, int decimals, double factor) {
  if (std::isnan(mean.value)) return "-";
  const std::string value = fmt::format("{:.{}f}", factor * mean.value, decimals);
  return std::isnan(mean.error) ? value
                                : fmt::format("{} ({:.{}f})", value, factor * mean.error, decimals);
}

std::string sets_table(const Report& report, const CompareOptions& options,
                       const std::function<bool(const Setting&, const SetSetting&)>& wanted) {
  std::vector<TextRow> table{{"score", "method", "guaranteed", "shots", "accuracy", "coverage", "",
                              "size", "CCV", "worst class"}};
  for (const Score score : options.scores) {
    for (const std::string& method : options.methods) {
      for (const Result& result : report.results) {
        const auto& [name, shots, sets, source] = result.setting;
        if (!sets || sets->score != score || name != method || !wanted(result.setting, *sets))
          continue;
        table.push_back({std::string(title_of(score)), name, std::string(name_of(sets->promise)),
                         std::to_string(shots), mean_text(result.balanced_accuracy, 1, 100),
                         mean_text(result.coverage, 3), result.falls_short ? "SHORT" : "",
                         mean_text(result.size, 2), mean_text(result.ccv, 1),
                         mean_text(result.worst_class, 2)});
      }
    }
  }
  return table_text(table, 3);
}

std::string comparison_text(const Comparison& comparison, std::span<const Report> reports) {
  const CompareOptions& options = comparison.options();
  const auto block = [&](const Report& report, const TaskSummary& task) {
    if (options.protocol == Protocol::ce_vits) return ce_vits_text(report, task.sources);
    return options.protocol ? fca_text(report, options, task.classes)
                            : practitioner_text(report, options);
  };
  std::string text;
  const std::vector<TaskSummary> tasks = comparison.tasks();
  for (std::size_t t = 0; const TaskSummary& task : tasks) {
    if (t > 0) text += '\n';
    text += heading(task) + block(reports[t++], task);
  }
  for (std::size_t t = 0; t < tasks.size(); ++t) {
    if (const auto earlier = tasks[t].paired_with)
      text += fmt::format("\n== Paired difference: {} less {} ==\n{}{}", tasks[t].origin,
                          tasks[*earlier].origin, table_text(difference_rows(reports[t]), 2),
                          paragraph(describe_pairing(tasks[t])));
  }
  if (has_mean(options, tasks)) {
    text +=
        fmt::format("\n== Mean of {} data sets ==\n", reports.size()) + block(mean_of(reports), {});
  }
  return text + legend(comparison, reports);
}

}  // namespace coverset::cli
