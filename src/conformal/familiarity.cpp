#include "conformal/familiarity.h"

#include <algorithm>
#include <map>

#include "base/vectors.h"
#include "conformal/fitted.h"

namespace coverset {
namespace {

constexpr const char* centre_name = "centre";

/// Without a branch, which would be mispredicted half of the time.
std::size_t count_below(std::span<const float> sorted, float value) {
  const float* first = sorted.data();
  for (std::size_t left = sorted.size(); left > 1; left -= left / 2)
    first += static_cast<std::size_t>(first[left / 2 - 1] < value) * (left / 2);
  return static_cast<std::size_t>(first - sorted.data()) + (*first < value ? 1 : 0);
}

}  // namespace

void add_centre(const Dataset& dataset, std::span<const std::size_t> rows, Saved& saved) {
  const std::vector<std::int32_t>& groups = saved.ranked.groups;
  if (std::ranges::min(groups) == std::ranges::max(groups)) return;
  const auto unit = [&](std::size_t i) {
    return unit_rows<double>(dataset.rows.values.view().slice(rows[i], 1));
  };
  std::vector<double> total(dataset.schema.width);
  for (std::size_t i = 0; i < rows.size(); ++i)
    std::ranges::transform(total, unit(i).flat(), total.begin(), std::plus{});
  auto& centre = saved.training.solution[centre_name] = Matrix<float>(1, total.size());
  for (std::size_t k = 0; k < total.size(); ++k)
    centre(0, k) = static_cast<float>(total[k] / static_cast<double>(rows.size()));

  saved.novelty.assign(rows.size(), 0);
  const auto order = order_by(groups);
  for (auto begin = order.begin(); begin != order.end();) {
    const auto end = std::find_if(begin, order.end(),
                                  [&](std::size_t i) { return groups[i] != groups[*begin]; });
    std::vector<double> others = total;
    for (auto i = begin; i != end; ++i)
      std::ranges::transform(others, unit(*i).flat(), others.begin(), std::minus{});
    for (double& value : others) value /= static_cast<double>(std::ssize(rows) - (end - begin));
    for (; begin != end; ++begin) {
      Matrix<double> gap = unit(*begin);
      std::ranges::transform(gap.flat(), others, gap.data(), std::minus{});
      saved.novelty[*begin] = squared_length(gap.flat());
    }
  }
}

std::optional<CentreFamiliarity> CentreFamiliarity::of(const Saved& saved) {
  if (!saved.training.solution.contains(centre_name) || saved.novelty.empty()) return std::nullopt;
  CentreFamiliarity result;
  result.centre_ = saved.training.solved(centre_name, 1, saved.summary.width).row(0);
  result.sorted_.assign(saved.novelty.begin(), saved.novelty.end());
  return result;
}

void CentreFamiliarity::fill(MatrixView<float> rows, std::span<double> out) const {
  constexpr float tolerance = 1e-6F;  // Rounding must not part equal rows.
  std::array<float, kernels::chunk_rows> novelty{};
  kernels::squared_distances(rows, centre_, novelty);
  const auto places = static_cast<double>(sorted_.size() + 1);
  for (std::size_t i = 0; i < rows.rows; ++i)
    out[i] = (places - static_cast<double>(count_below(sorted_, novelty[i] - tolerance))) / places;
}

std::vector<double> familiarity_by_bin(const RankedRows& rows, Bins bins,
                                       std::span<const double> novelty) {
  if (novelty.empty()) return {};
  std::vector<double> sorted(novelty.begin(), novelty.end());
  std::ranges::sort(sorted);
  struct Sums {
    double rows = 0;
    double familiarity = 0;
    double squared_groups = 0;
    double weight = 0;
  };
  std::vector<Sums> sums(bins.count() + 1);
  std::map<std::pair<std::size_t, std::int32_t>, double> group_rows;
  for (std::size_t i = 0; i < novelty.size(); ++i) {
    // Its mid-rank from the top, as a new row like it would have on average.
    const auto at_least =
        static_cast<double>(sorted.end() - std::ranges::lower_bound(sorted, novelty[i]));
    for (const std::size_t s : {bins.of(rows.labels[i], rows.source(i)), bins.count()}) {
      sums[s].rows += 1;
      sums[s].familiarity += (at_least + 0.5) / static_cast<double>(sorted.size() + 1);
      sums[s].weight +=
          unfamiliar_weight(at_least / static_cast<double>(sorted.size() + 1), sorted.size());
      sums[s].squared_groups += 2 * group_rows[{s, rows.groups[i]}]++ + 1;
    }
  }
  std::vector<double> strata;
  for (const auto& [count, familiarity, squared_groups, weight] : sums) {
    strata.push_back(count > 0 ? familiarity / count : 0);
    strata.push_back(count > 0 ? count * count / squared_groups : 0);
    strata.push_back(count > 0 ? weight / count : 0);
  }
  return strata;
}

}  // namespace coverset
