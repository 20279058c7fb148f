// The tables and figures of the Conformal Ensemble of Vision Transformers, and two more.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "comparison_text.h"
#include "summary_text.h"

namespace coverset::cli {
namespace {

const Result& result_of(const Report& report, std::string_view method, Guarantee guarantee,
                        std::string_view source = {}) {
  return *std::ranges::find_if(report.results, [&](const Result& result) {
    const Setting& setting = result.setting;
    return setting.method == method && setting.source == source && setting.sets &&
           setting.sets->guarantee == guarantee;
  });
}

/// Coverage, its mark, and size.
void add_sets(TextRow& row, const Result& result) {
  row.insert(row.end(), {mean_text(result.coverage, 3), result.falls_short ? "SHORT" : "",
                         mean_text(result.size, 2)});
}

std::string promise_text(const Result& result) {
  return std::string(name_of(result.setting.sets.value_or(SetSetting{}).promise));
}

std::string labels_table(const Report& report) {
  std::vector<TextRow> table{{"model", "precision", "recall", "F1", "own source", "all sources"}};
  for (const Profile& one : report.profiles) {
    table.push_back({one.method, mean_text(one.precision, 3), mean_text(one.recall, 3),
                     mean_text(one.f1, 3), mean_text(one.own_accuracy, 1, 100),
                     mean_text(one.accuracy, 1, 100)});
  }
  return "\nTable I: macro precision, recall and F1, and plain accuracy in percent, on a 70/10/20 "
         "split\n" +
         table_text(table);
}

std::string sets_tables(const Report& report) {
  std::vector<TextRow> coverage{{"model", "guaranteed", "coverage", "", "size"}};
  std::vector<TextRow> sizes{{"model", "right", "wrong", "their mean"}};
  for (const Profile& one : report.profiles) {
    const Result& result = result_of(report, one.method, Guarantee::marginal);
    add_sets(coverage.emplace_back(TextRow{one.method, promise_text(result)}), result);
    sizes.push_back({one.method, mean_text(one.by_correctness[0].size, 2),
                     mean_text(one.by_correctness[1].size, 2), mean_text(one.middle_size, 2)});
  }
  return "\nCoverage of all sources' test rows\n" + table_text(coverage, 2) +
         "\nTable II: set size where the predicted label is right and wrong\n" + table_text(sizes);
}

std::string by_size_table(const Report& report) {
  const std::size_t sizes = report.profiles[0].share_by_size.size();
  const std::size_t last = std::min<std::size_t>(sizes - 1, 8);
  std::vector<TextRow> table{{"model"}};
  for (std::size_t size = 0; size <= last; ++size) table[0].push_back(std::to_string(size));
  if (last + 1 < sizes) table[0].back() += '+';
  for (const Profile& one : report.profiles) {
    std::vector<double> shares(last + 1);
    std::vector<double> covered(last + 1);
    for (std::size_t size = 0; size < sizes; ++size) {
      if (one.share_by_size[size] == 0) continue;
      shares[std::min(size, last)] += one.share_by_size[size];
      covered[std::min(size, last)] += one.share_by_size[size] * one.coverage_by_size[size];
    }
    TextRow& row = table.emplace_back(TextRow{one.method});
    for (std::size_t k = 0; k <= last; ++k) {
      row.push_back(shares[k] == 0 ? "-"
                                   : fmt::format("{} ({})", whole_percent(covered[k] / shares[k]),
                                                 whole_percent(shares[k])));
    }
  }
  return "\nFigure 3: percent covered by set size, with the percent of sets in brackets\n" +
         table_text(table);
}

std::string uncertainty_table(const Report& report) {
  std::vector<TextRow> table{{"model", "label", "mean"}};
  for (std::size_t bin = 0; bin < Profile::bins; ++bin)
    table[0].push_back(fmt::format("{:.1f}", static_cast<double>(bin) / Profile::bins));
  for (const Profile& one : report.profiles) {
    for (bool right = true; const Profile::Cases& cases : one.by_correctness) {
      TextRow& row =
          table.emplace_back(TextRow{one.method, std::exchange(right, false) ? "right" : "wrong",
                                     mean_text(cases.uncertainty, 3)});
      std::ranges::transform(cases.histogram, std::back_inserter(row), whole_percent);
    }
  }
  return "\nFigure 4: uncertainty (1 - top probability): its mean, and the percent in each tenth "
         "from\n" +
         table_text(table, 2);
}

std::string ensembles_table(const Report& report, std::span<const std::string> sources,
                            Guarantee guarantee) {
  std::vector<TextRow> table{{"method", "guaranteed", "coverage", "", "size", "worst source", ""}};
  for (const Result& result : report.results) {
    const Setting& setting = result.setting;
    if (!setting.source.empty() || setting.method.starts_with("expert:") || !setting.sets ||
        setting.sets->guarantee != guarantee)
      continue;
    const auto at = [&](const std::string& source) -> const Result& {
      return result_of(report, setting.method, guarantee, source);
    };
    const Result& worst = at(std::ranges::min(
        sources, {}, [&](const auto& source) { return at(source).coverage.value; }));
    TextRow& row = table.emplace_back(TextRow{setting.method, promise_text(result)});
    add_sets(row, result);
    row.insert(row.end(), {mean_text(worst.coverage, 3), worst.falls_short ? "SHORT" : ""});
  }
  return fmt::format("\nEnsembles under the {} guarantee\n{}", name_of(guarantee),
                     table_text(table, 2));
}

std::string sources_tables(const Report& report, std::span<const std::string> sources) {
  std::vector<TextRow> own{{"source", "coverage", "", "size"}};
  std::vector<TextRow> left_out{{"source", "left-out", "", "size", "recalibrated", "", "size"}};
  for (const std::string& source : sources) {
    add_sets(own.emplace_back(TextRow{source}),
             result_of(report, "site-aware", Guarantee::per_source, source));
    add_sets(left_out.emplace_back(TextRow{source}),
             result_of(report, "left-out", Guarantee::marginal, source));
    add_sets(left_out.back(), result_of(report, "recalibrated", Guarantee::marginal, source));
  }
  return "\nsite-aware under the source guarantee, by source\n" + table_text(own) +
         "\nWhat a new source should expect: coverage with no guarantee, and after calibrating on "
         "its own rows\n" +
         table_text(left_out);
}

}  // namespace

std::string ce_vits_text(const Report& report, std::span<const std::string> sources) {
  return labels_table(report) + sets_tables(report) + by_size_table(report) +
         uncertainty_table(report) + ensembles_table(report, sources, Guarantee::marginal) +
         ensembles_table(report, sources, Guarantee::per_source) + sources_tables(report, sources);
}

}  // namespace coverset::cli
