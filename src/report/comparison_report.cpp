// The report on `compare`.
#include <algorithm>
#include <cmath>
#include <map>

#include "base/text.h"
#include "coverset/report.h"
#include "data/classes.h"
#include "report/row_plots.h"
#include "report/set_figures.h"
#include "report/xy_plot.h"
#include "wording/phrases.h"

namespace coverset {
namespace report {
namespace {

/// A result that has sets, over all sources.
struct Measured {
  const Result* result;
  SetSetting sets;
};

std::vector<Measured> with_sets(const Report& report) {
  std::vector<Measured> all;
  for (const Result& result : report.results) {
    if (result.setting.sets && result.setting.source.empty())
      all.push_back({&result, *result.setting.sets});
  }
  return all;
}

/// The experts are many and alike, so they are drawn as one.
std::string family_of(const std::string& method) {
  return method.starts_with("expert:") ? "single experts" : method;
}

Series& series_for(const std::string& name, Series::Kind kind, std::vector<Series>& all) {
  const auto found = std::ranges::find(all, name, &Series::name);
  return found != all.end() ? *found : all.emplace_back(Series{name, kind, all.size()});
}

Markup size_against_coverage(const Report& report, const CompareOptions& options, Score score,
                             double alpha) {
  const bool by_shots = options.protocol != Protocol::ce_vits;
  std::vector<Series> series;
  for (const auto& [result, sets] : with_sets(report)) {
    if (sets.score != score || sets.alpha != alpha) continue;
    std::string name = family_of(result->setting.method);
    if (sets.guarantee == Guarantee::per_source) name += ", by source";
    if (sets.promise == Promise::invalid || sets.promise == Promise::none)
      name += " (no guarantee)";
    const auto place = static_cast<double>(std::ranges::find(options.shots, result->setting.shots) -
                                           options.shots.begin());
    series_for(name, by_shots ? Series::Kind::marked_line : Series::Kind::marks, series)
        .points.push_back(
            {.x = result->coverage.value,
             .y = result->size.value,
             .radius =
                 by_shots ? 2 + 4 * (place + 1) / static_cast<double>(options.shots.size()) : 4.5});
  }
  return figure(fmt::format("Size against coverage: {}, alpha {}", title_of(score), alpha),
                fmt::format("Lower is better, at or to the right of the target line.{}",
                            by_shots ? " Larger marks have more labelled images." : ""),
                xy_plot({.title = "coverage", .percent = true, .mark = 1 - alpha},
                        {.title = "labels in a set", .from = 0}, series));
}

Markup accuracy_against_shots(const Report& report, const CompareOptions& options) {
  if (options.protocol == Protocol::ce_vits) return {};
  std::vector<Series> series;
  for (const auto& [result, sets] : with_sets(report))
    series_for(result->setting.method, Series::Kind::marked_line, series);
  Axis shots{.title = "labelled images per class"};
  for (const std::size_t count : options.shots) {
    const auto x = static_cast<double>(shots.names.size());
    shots.names.push_back(std::to_string(count));
    for (const Result& result : report.results) {
      if (result.setting.shots != count) continue;
      auto& points = series_for(result.setting.method, Series::Kind::marked_line, series).points;
      if (points.empty() || points.back().x != x)
        points.push_back({x, result.balanced_accuracy.value});
    }
  }
  return figure("Accuracy against labelled images",
                "The accuracy of the predicted label, as a mean over classes.",
                xy_plot(shots, {.title = "balanced accuracy", .percent = true}, series));
}

std::string mean_text(const Mean& mean, int decimals, double factor = 1) {
  const std::string value = fmt::format("{:.{}f}", factor * mean.value, decimals);
  return std::isnan(mean.error) ? value
                                : fmt::format("{} ± {:.{}f}", value, factor * mean.error, decimals);
}

Markup results_table(const Report& report, bool by_shots) {
  std::vector<std::vector<std::string>> rows{{"method", "guaranteed", "score", "alpha",
                                              by_shots ? "images per class" : "for", "coverage, %",
                                              "", "size", "accuracy, %"}};
  auto all = with_sets(report);
  std::ranges::stable_sort(all, {}, [](const Measured& x) {
    return std::tuple(x.sets.score, -x.sets.alpha, x.result->setting.method);
  });
  for (const auto& [result, sets] : all) {
    rows.push_back(
        {result->setting.method, std::string(name_of(sets.promise)),
         std::string(title_of(sets.score)), fmt::format("{}", sets.alpha),
         by_shots ? std::to_string(result->setting.shots) : std::string(name_of(sets.guarantee)),
         mean_text(result->coverage, 1, 100), result->falls_short ? "SHORT" : "",
         mean_text(result->size, 2), mean_text(result->balanced_accuracy, 1, 100)});
  }
  return figure("Every result",
                "Means and standard errors over the draws. SHORT marks coverage too low to be "
                "explained by sampling variation, overall or for a class with a guarantee.",
                table(rows, 3));
}

Markup contents_figures(const SetContents& contents, std::span<const std::string> classes) {
  const SizeBands bands(classes.size());
  SetShares shares{classes,
                   true,
                   {classes.size(), bands.keys().size()},
                   std::vector<double>(classes.size()),
                   contents.labels};
  for (std::size_t c = 0; c < classes.size(); ++c) {
    for (std::size_t size = 0; size <= classes.size(); ++size) {
      shares.bands(c, bands.of(size)) += contents.sizes(c, size);
      shares.mean_sizes[c] += static_cast<double>(size) * contents.sizes(c, size);
    }
  }
  return paragraph(fmt::format("The next figures are for {}, with {} labelled images per class.",
                               contents.setting.method, contents.setting.shots)) +
         set_figures(shares);
}

Markup site_figures(const Report& report) {
  std::map<std::string, std::vector<CoverageRow>> by_method;
  for (const Result& result : report.results) {
    const auto& [method, shots, sets, source] = result.setting;
    if (source.empty() || !sets || method.starts_with("expert:") ||
        std::isnan(result.coverage.value))
      continue;
    const auto [value, error] = result.coverage;
    const double reach = std::isnan(error) ? 0 : 2 * error;
    by_method[method + (sets->guarantee == Guarantee::per_source ? ", by source" : "")].push_back(
        {source,
         value,
         {value - reach, value + reach},
         1 - sets->alpha,
         fmt::format("and size {:.2f}", result.size.value),
         result.falls_short});
  }
  Markup coverages;
  for (const auto& [method, rows] : by_method)
    coverages +=
        figure("Coverage of each source: " + method,
               "Bars are two standard errors. The line is the target.", coverage_plot(rows));
  Markup histograms;
  for (const Profile& one : report.profiles) {
    histograms += figure(
        "Uncertainty: " + short_name(one.method), "Uncertainty is 1 - the top probability.",
        histogram_plot(
            "uncertainty",
            std::array{NamedHistogram{"prediction right", one.by_correctness[0].histogram},
                       NamedHistogram{"prediction wrong", one.by_correctness[1].histogram}}));
  }
  return columns(histograms) + coverages;
}

Markup task_section(const std::string& heading, const Report& report, const CompareOptions& options,
                    std::span<const std::string> classes) {
  Markup plots;
  for (const double alpha : options.alphas) {
    for (const Score score : options.scores)
      plots += size_against_coverage(report, options, score, alpha);
  }
  Markup content = columns(plots + accuracy_against_shots(report, options));
  if (report.contents) content += contents_figures(*report.contents, classes);
  return section(heading, content + site_figures(report) +
                              results_table(report, options.protocol != Protocol::ce_vits));
}

/// With its folder, since files of features often share a name.
std::string name_of_task(const TaskSummary& task) {
  const std::filesystem::path origin(task.origin);
  return short_name((origin.parent_path().filename() / origin.filename()).string());
}

Markup differences_section(const TaskSummary& task, const TaskSummary& earlier,
                           const Report& report) {
  return section(fmt::format("{} less {}", name_of_task(task), name_of_task(earlier)),
                 table(difference_rows(report), 2) + paragraph(describe_pairing(task)));
}

std::pair<Verdict, std::string> sentence_of(const CompareOptions& options,
                                            std::span<const Report> reports) {
  const double alpha = options.alphas[0];
  std::vector<double> coverages;
  std::vector<std::string> short_methods;
  for (const Report& report : reports) {
    for (const auto& [result, sets] : with_sets(report)) {
      if (sets.promise != Promise::guaranteed && sets.promise != Promise::approximate) continue;
      if (sets.alpha == alpha) coverages.push_back(result->coverage.value);
      if (result->falls_short) short_methods.push_back(result->setting.method);
    }
  }
  if (coverages.empty())
    return {Verdict::unknown, fmt::format("The target was to hold the true label {} of the time, "
                                          "but none of these methods guarantees that.",
                                          coverage_text(alpha))};
  const auto [low, high] = std::ranges::minmax(coverages);
  const std::string start = fmt::format(
      "The methods with a guarantee should hold the true label at least {} of the time{}; over {} "
      "draw{} they held it {}{} of the time",
      coverage_text(alpha), options.guarantee == Guarantee::per_class ? " for each class" : "",
      options.seeds, options.seeds == 1 ? "" : "s", percent(low),
      percent(low) == percent(high) ? "" : " to " + percent(high));
  if (options.seeds == 1)
    return {Verdict::unknown, start + ", and one draw cannot show whether that agrees."};
  if (short_methods.empty()) return {Verdict::agrees, start + ", which agrees with the guarantee."};
  return {Verdict::alarm,
          fmt::format("{}, and {} fell short of the guarantee by more than sampling variation.",
                      start, listed(sorted_distinct(short_methods)))};
}

}  // namespace
}  // namespace report

std::string comparison_html(const Comparison& comparison, std::span<const Report> reports,
                            const Speller& spell) {
  using namespace report;
  const CompareOptions& options = comparison.options();
  Markup body;
  for (const std::string& text : comparison.warnings()) body += warning(spelled(text, spell));
  if (options.ignore_groups)
    body += warning(
        "groups were ignored. If images share patients or slides, these figures say nothing about "
        "new ones.");
  const std::vector<TaskSummary> tasks = comparison.tasks();
  for (std::size_t t = 0; t < tasks.size(); ++t) {
    if (const auto earlier = tasks[t].paired_with)
      body += differences_section(tasks[t], tasks[*earlier], reports[t]);
  }
  if (has_mean(options, tasks))
    body += task_section(fmt::format("The mean of {} data sets", reports.size()), mean_of(reports),
                         options, {});
  for (std::size_t t = 0; const TaskSummary& task : tasks) {
    body += task_section(
        fmt::format("{}: {} images of {} classes, in {} groups", name_of_task(task),
                    count_text(task.rows), task.classes.size(), count_text(task.groups)),
        reports[t++], options, task.classes);
  }
  Markup methods;
  methods += paragraph(spelled(plain_sets_note, spell));
  if (const auto caveat = describe_balance(options)) methods += paragraph(spelled(*caveat, spell));
  for (const MethodSummary& method : comparison.methods())
    methods += markup("<p><b>{}:</b> {}.</p>", method.name, method.description);
  body += section(
      "Methods",
      methods + paragraph("If you choose a method from these results, it will look too good on "
                          "these images. To keep its guarantee, fit it on other images."));
  const auto [verdict, sentence] = sentence_of(options, reports);
  return page("Methods for prediction sets, side by side", verdict, sentence, body);
}

}  // namespace coverset
