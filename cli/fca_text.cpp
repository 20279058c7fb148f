// The tables and figures of Full Conformal Adaptation of Medical Vision-Language Models.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "comparison_text.h"
#include "summary_text.h"

namespace coverset::cli {
namespace {

/// The paper's headline, for the first score and alpha at the most shots.
std::string shrinkage_text(const Report& report, const CompareOptions& options) {
  const auto size_of = [&](std::string_view method) -> double {
    const auto found = std::ranges::find_if(report.results, [&](const Result& result) {
      const auto& [name, shots, sets, source] = result.setting;
      return name == method && shots == options.shots.back() && sets &&
             sets->score == options.scores[0] && sets->alpha == options.alphas[0];
    });
    return found == report.results.end() ? NAN : found->size.value;
  };
  const double change = size_of("fca") / size_of("scp") - 1;
  if (!std::isfinite(change)) return {};
  return fmt::format("\nWith {} at alpha {}, fca's sets are {:.0f}% {} than scp's.\n",
                     title_of(options.scores[0]), options.alphas[0], 100 * std::abs(change),
                     change > 0 ? "larger" : "smaller");
}

std::string sets_text(const Report& report, const CompareOptions& options) {
  std::string text;
  for (const double alpha : options.alphas) {
    text += fmt::format("\nTable 1: sets at alpha {}\n", alpha);
    text += sets_table(report, options, [&](const Setting& setting, const SetSetting& sets) {
      return setting.shots == options.shots.back() && sets.alpha == alpha;
    });
  }
  text += shrinkage_text(report, options);
  const bool has_fewer_shots = std::ranges::any_of(report.results, [&](const Result& result) {
    return result.setting.sets && result.setting.shots < options.shots.back();
  });
  if (!has_fewer_shots) return text;
  text += fmt::format("\nFigure 2: sets by shots, at alpha {}\n", options.alphas[0]);
  return text + sets_table(report, options, [&](const Setting&, const SetSetting& sets) {
           return sets.score == options.scores[0] && sets.alpha == options.alphas[0];
         });
}

/// A row for each solver and a column for each number of shots, in the order that they come.
class SolverTable {
 public:
  void add(std::string_view solver, std::size_t shots, std::string cell) {
    const std::string column = fmt::format("{} shot{}", shots, shots == 1 ? "" : "s");
    if (std::ranges::count(rows_[0], column) == 0) rows_[0].push_back(column);
    auto row = std::ranges::find(rows_, solver, [](const TextRow& one) { return one[0]; });
    if (row == rows_.end()) row = rows_.insert(row, {std::string(solver)});
    row->push_back(std::move(cell));
  }
  std::string text() const { return table_text(rows_); }

 private:
  std::vector<TextRow> rows_{{"solver"}};
};

std::string accuracy_text(const Report& report) {
  SolverTable table;
  for (const Result& result : report.results) {
    const auto& [solver, shots, sets, source] = result.setting;
    if (!sets) table.add(solver, shots, mean_text(result.balanced_accuracy, 1, 100));
  }
  return "\nTable 2 and Figure 3a: accuracy, trained on the whole support set\n" + table.text();
}

std::string rates_text(const Report& report) {
  SolverTable table;
  for (const auto& [solver, shots, rate] : report.rates) {
    const double unit = std::pow(10, std::floor(std::log10(rate)) - 1);
    const double rounded = std::round(rate / unit) * unit;
    table.add(name_of(solver), shots,
              rounded < 10 ? fmt::format("{:.2g}", rounded)
                           : fmt::to_string(fmt::group_digits(std::llround(rounded))));
  }
  return "\nFigure 3b: fits per second under full conformal, on one thread. Each image and label "
         "takes one fit\n" +
         table.text();
}

std::string percent_or_blank(double share) { return std::isnan(share) ? "" : whole_percent(share); }

std::string sizes_text(const Matrix<double>& sizes, std::span<const std::string> classes) {
  const std::size_t last = std::min<std::size_t>(classes.size(), 10);
  std::vector<TextRow> table{{"true class", "mean"}};
  for (std::size_t size = 0; size <= last; ++size) table[0].push_back(std::to_string(size));
  if (last < classes.size()) table[0].back() += '+';
  for (std::size_t c = 0; c < classes.size(); ++c) {
    std::vector<double> shares(last + 1);
    double mean = 0;
    for (std::size_t size = 0; size < sizes.cols(); ++size) {
      shares[std::min(size, last)] += sizes(c, size);
      mean += static_cast<double>(size) * sizes(c, size);
    }
    TextRow& row = table.emplace_back(
        TextRow{classes[c], std::isnan(mean) ? "not tested" : fmt::format("{:.2f}", mean)});
    std::ranges::transform(shares, std::back_inserter(row), percent_or_blank);
  }
  return "Percent of sets by size\n" + table_text(table);
}

std::string labels_text(const Matrix<double>& labels, std::span<const std::string> classes) {
  std::vector<TextRow> table{{"true class"}};
  for (std::size_t c = 0; c < classes.size(); ++c) {
    table[0].push_back(std::to_string(c + 1));
    TextRow& row = table.emplace_back(TextRow{fmt::format("{:>2} {}", c + 1, classes[c])});
    std::ranges::transform(labels.row(c), std::back_inserter(row), percent_or_blank);
  }
  return "Percent of sets that hold each label\n" + table_text(table);
}

/// For more classes than a matrix has room for.
std::string commonest_labels_text(const Matrix<double>& labels,
                                  std::span<const std::string> classes) {
  constexpr std::ptrdiff_t shown = 4;
  std::vector<TextRow> table;
  std::vector<std::size_t> order(classes.size());
  for (std::size_t c = 0; c < classes.size(); ++c) {
    if (std::isnan(labels(c, c))) continue;
    std::iota(order.begin(), order.end(), 0);
    std::ranges::partial_sort(order, order.begin() + shown, {},
                              [&](std::size_t y) { return std::pair(-labels(c, y), y); });
    TextRow cells;
    for (const std::size_t y : std::span(order).first(shown))
      cells.push_back(classes[y] + ' ' + percent_or_blank(labels(c, y)));
    table.push_back({classes[c], fmt::to_string(fmt::join(cells, ", "))});
  }
  return "Percent of each true class's sets that hold their commonest labels\n" +
         table_text(table, 2);
}

std::string contents_text(const SetContents& contents, std::span<const std::string> classes) {
  constexpr std::size_t widest_matrix = 20;
  const auto& [method, shots, how, source] = contents.setting;
  const SetSetting sets = how.value_or(SetSetting{});
  return fmt::format("\nFigure 4: the sets of {}{}, with {} shots, {} and alpha {}\n{}\n{}", method,
                     sets.promise == Promise::invalid ? " (INVALID)" : "", shots,
                     title_of(sets.score), sets.alpha, sizes_text(contents.sizes, classes),
                     (classes.size() <= widest_matrix ? labels_text : commonest_labels_text)(
                         contents.labels, classes));
}

}  // namespace

std::string fca_text(const Report& report, const CompareOptions& options,
                     std::span<const std::string> classes) {
  return sets_text(report, options) + accuracy_text(report) + rates_text(report) +
         (report.contents ? contents_text(*report.contents, classes) : "");
}

}  // namespace coverset::cli
