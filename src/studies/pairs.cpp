#include "studies/pairs.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/beta.h"
#include "base/vectors.h"
#include "data/classes.h"
#include "studies/results.h"

namespace coverset {
namespace {

std::optional<Dataset> aligned_rows(const Dataset& first, const Dataset& second) {
  const Rows& known = first.rows;
  if (known.size() != second.rows.size() || known.ids.empty() != second.rows.ids.empty())
    return std::nullopt;
  std::vector<std::size_t> order = every_index(known.size());
  const std::vector<std::size_t> theirs = order_by(second.rows.ids);
  for (std::size_t k = 0; const std::size_t i : order_by(known.ids)) order[i] = theirs[k++];
  Dataset aligned{second.schema, select(second.rows, order)};
  const Rows& rows = aligned.rows;
  if (rows.ids != known.ids || rows.labels != known.labels || rows.groups != known.groups)
    return std::nullopt;
  return aligned;
}

/// Draws from one data set overlap, so more of them do not make the interval as narrow as you like
/// (Nadeau and Bengio, 2003). `used` is the largest share of the rows that a part of a draw takes.
Difference::Estimate estimate_of(const Average& differences, double used) {
  const auto [value, error] = differences.mean();
  const double draws = differences.count();
  const double reach =
      draws < 2 ? NAN : t_for_95(draws - 1) * error * std::sqrt(1 + draws * used / (1 - used));
  return {value, value - reach, value + reach};
}

}  // namespace

std::optional<Task> aligned_with(const Task& first, const Task& second) {
  auto labelled = aligned_rows(first.labelled, second.labelled);
  if (!labelled || first.test.has_value() != second.test.has_value() ||
      class_names(first.labelled.schema, first.labelled.rows) !=
          class_names(labelled->schema, labelled->rows))
    return std::nullopt;
  Task aligned{std::move(*labelled)};
  if (first.test && second.test) aligned.test = aligned_rows(*first.test, *second.test);
  return first.test && !aligned.test ? std::nullopt : std::optional(std::move(aligned));
}

std::vector<Difference> differences_of(std::span<const Run> first, std::span<const Run> second,
                                       std::size_t draws, const TaskSummary& task) {
  const std::size_t settings = first.size() / draws;
  std::vector<Difference> all;
  for (std::size_t k = 0; k < settings; ++k) {
    const Setting& setting = first[k].setting;
    if (!setting.sets) continue;
    Average size;
    Average accuracy;
    for (std::size_t r = k; r < first.size(); r += settings) {
      size.add(second[r].size - first[r].size);
      accuracy.add(second[r].balanced_accuracy - first[r].balanced_accuracy);
    }
    const std::size_t most =
        std::max(setting.shots * task.classes.size(), task.test_origin ? 0 : task.test_rows);
    const double used = static_cast<double>(most) / static_cast<double>(task.rows + 1);
    all.push_back({setting, estimate_of(size, used), estimate_of(accuracy, used)});
  }
  return all;
}

std::vector<std::vector<std::string>> difference_rows(const Report& report) {
  const auto text = [](const Difference::Estimate& own, double factor, int decimals) {
    const auto number = [&](double x) { return fmt::format("{:+.{}f}", factor * x, decimals); };
    return number(own.value) +
           (std::isnan(own.low) ? ""
                                : fmt::format(" ({} to {})", number(own.low), number(own.high)));
  };
  std::vector<std::vector<std::string>> rows{
      {"score", "method", "shots", "alpha", "set size", "accuracy, in points"}};
  for (const auto& [setting, size, accuracy] : report.differences) {
    const SetSetting sets = setting.sets.value_or(SetSetting());
    rows.push_back({std::string(title_of(sets.score)), setting.method,
                    std::to_string(setting.shots), fmt::to_string(sets.alpha), text(size, 1, 2),
                    text(accuracy, 100, 1)});
  }
  return rows;
}

std::string describe_pairing(const TaskSummary& task) {
  return std::string(
             "Both have the same images, so they got the same draws. Brackets hold 95% "
             "intervals, which allow for the luck of ") +
         (task.test_origin ? "the support sets, but not for that of the test rows."
                           : "having these images and not others.") +
         " If you choose an encoder by them, fit on other images, or the guarantee does not hold.";
}

bool has_mean(const CompareOptions& options, std::span<const TaskSummary> tasks) {
  return tasks.size() > 1 && options.protocol != Protocol::ce_vits &&
         std::ranges::none_of(tasks, [](const auto& task) { return task.paired_with.has_value(); });
}

}  // namespace coverset
