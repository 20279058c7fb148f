// Areas under ROC curves, with the variance of DeLong et al. (1988) summed within each group.
#include "evaluation/roc.h"

#include <oneapi/tbb/parallel_for.h>
#include <boost/sort/spreadsort/integer_sort.hpp>

#include <array>
#include <bit>

#include "coverset/threads.h"

namespace coverset {
namespace {

/// One label's rows, from the least probable. Each has its probability's bits, its row, and last
/// whether it has the label.
using Ranking = std::vector<std::uint64_t>;

Ranking ranking_of(const Cases& cases, std::span<const float> probabilities, std::size_t labels,
                   std::size_t label) {
  Ranking ranking;
  ranking.reserve(cases.size());
  for (std::uint64_t i = 0; i < cases.size(); ++i) {
    const Case& one = cases.kinds[cases.kind_of_row[i]];
    if (!one.findings.empty() && one.findings[label].mark < 0) continue;
    const bool has_it =
        one.findings.empty() ? std::cmp_equal(one.truth, label) : one.findings[label].mark > 0;
    // Floats that are not negative sort as their bits do.
    const auto bits = std::bit_cast<std::uint32_t>(std::abs(probabilities[i * labels + label]));
    ranking.push_back(std::uint64_t{bits} << 32 | i << 1 | (has_it ? 1 : 0));
  }
  boost::sort::spreadsort::integer_sort(ranking.begin(), ranking.end());
  return ranking;
}

/// `most_trials` guards against a variance that is too small by chance, as at an area of 1.
Rate area_with_interval(double area, double variance, double most_trials) {
  const double trials =
      variance > 1e-18 ? std::min(most_trials, area * (1 - area) / variance) : most_trials;
  return {area, binomial_interval(area * trials, trials)};
}

/// In place of a branch, which could not be foreseen.
constexpr std::array<double, 2> sign_of_side{-1, 1};

/// Takes the labels one at a time, for all parts of a partition at once.
class PartitionAreas {
 public:
  PartitionAreas(const Cases& cases, std::span<const std::uint32_t> by_group,
                 const Partition& partition)
      : cases_(cases),
        by_group_(by_group),
        part_of_(partition.part_of_row),
        areas_(partition.names.size()),
        inverse_trials_(areas_.size()),
        placements_(cases.size()),
        influences_(cases.size()) {}

  void add(const Ranking& ranking) {
    std::vector<Part> parts = place(ranking);
    for (Part& part : parts) {
      part.area = part.wins / (part.rows[0] * part.rows[1]);
      part.inverse = {1 / part.rows[0], 1 / part.rows[1]};
    }
    const auto influence = [&](std::uint32_t i, Spread& spread) {
      const Part& part = parts[part_of_[i]];
      const float placement = placements_[i];
      if (std::isnan(placement) || std::isnan(part.area)) return;
      const std::size_t side = std::signbit(placement) ? 0 : 1;
      const double below = std::abs(placement) * part.inverse[1 - side];
      const double own =
          (0.5 + sign_of_side[side] * (below - 0.5) - part.area) * part.inverse[side];
      influences_[i] += static_cast<float>(own);
      spread.in_group[0] += own;
      ++spread.in_group[1 + side];
    };
    const std::vector<Spread> spreads = sum_by_group(influence);
    for (std::size_t p = 0; p < parts.size(); ++p) {
      const auto& [negatives, positives] = parts[p].rows;
      if (std::isnan(parts[p].area)) {
        areas_[p].by_label.emplace_back();
        continue;
      }
      // An area of one half has the variance of so many trials, by Kish's sizes of its two sides.
      const double inverse_trials = (spreads[p].squares[1] / (negatives * negatives) +
                                     spreads[p].squares[2] / (positives * positives)) /
                                    3;
      inverse_trials_[p] += inverse_trials;
      areas_[p].by_label.push_back(
          area_with_interval(parts[p].area, spreads[p].variance(), 1 / inverse_trials));
    }
  }

  std::vector<RocAreas> finish() {
    if (areas_[0].by_label.size() == 1) {
      for (RocAreas& own : areas_) own.mean = own.by_label[0];
      return std::move(areas_);
    }
    const std::vector<Spread> spreads = sum_by_group(
        [&](std::uint32_t i, Spread& spread) { spread.in_group[0] += influences_[i]; });
    for (std::size_t p = 0; p < areas_.size(); ++p) {
      double sum = 0;
      double count = 0;
      for (const Rate& area : areas_[p].by_label) {
        if (std::isnan(area.value)) continue;
        sum += area.value;
        ++count;
      }
      // A row that is ranked wrongly lowers the areas of two labels.
      if (count > 0)
        areas_[p].mean = area_with_interval(sum / count, spreads[p].variance() / (count * count),
                                            count * std::max(count / 2, 1.0) / inverse_trials_[p]);
    }
    return std::move(areas_);
  }

 private:
  /// Each pair is of the rows without the label, and of those with it.
  struct Part {
    std::array<double, 2> rows{};
    std::array<double, 2> tied{};
    std::array<double, 2> inverse{};
    double wins = 0;
    double area = 0;
  };
  /// Of the influence on the area, and of the rows on each side.
  struct Spread {
    std::array<double, 3> in_group{};
    std::array<double, 3> squares{};
    double groups = 0;
    std::uint32_t group = UINT32_MAX;

    void end_group() {
      for (std::size_t k = 0; k < 3; ++k) squares[k] += in_group[k] * in_group[k];
      in_group = {};
    }
    double variance() const { return groups > 1 ? squares[0] * groups / (groups - 1) : 0; }
  };

  /// A row's placement is the number of its part's rows on the other side that are less probable,
  /// with a tie as a half. It is negative for a row without the label.
  std::vector<Part> place(const Ranking& ranking) {
    std::vector<Part> parts(areas_.size());
    if (ranking.size() < placements_.size()) std::ranges::fill(placements_, NAN);
    const auto row_of = [](std::uint64_t entry) { return static_cast<std::uint32_t>(entry) >> 1; };
    for (std::size_t begin = 0, end = 0; begin < ranking.size(); begin = end) {
      // Rows come in no order, so each would wait for memory.
      const std::uint32_t ahead = row_of(ranking[std::min(begin + 16, ranking.size() - 1)]);
      __builtin_prefetch(&part_of_[ahead]);
      __builtin_prefetch(&placements_[ahead]);
      while (end < ranking.size() && ranking[end] >> 32 == ranking[begin] >> 32) ++end;
      const auto run = std::span(ranking).subspan(begin, end - begin);
      const bool are_tied = run.size() > 1;
      for (const std::uint64_t entry : run.first(are_tied ? run.size() : 0))
        ++parts[part_of_[row_of(entry)]].tied[entry & 1];
      for (const std::uint64_t entry : run) {
        Part& part = parts[part_of_[row_of(entry)]];
        const std::size_t side = entry & 1;
        const double placement = part.rows[1 - side] + part.tied[1 - side] / 2;
        placements_[row_of(entry)] = static_cast<float>(sign_of_side[side] * placement);
        part.wins += static_cast<double>(side) * placement;
        if (!are_tied) ++part.rows[side];
      }
      if (!are_tied) continue;
      for (const std::uint64_t entry : run) {
        Part& part = parts[part_of_[row_of(entry)]];
        part.rows[entry & 1] += std::exchange(part.tied[entry & 1], 0);
      }
    }
    return parts;
  }

  template <class Add>
  std::vector<Spread> sum_by_group(const Add& add) const {
    std::vector<Spread> spreads(areas_.size());
    for (const std::uint32_t i : by_group_) {
      Spread& spread = spreads[part_of_[i]];
      if (std::exchange(spread.group, cases_.group_of_row[i]) != cases_.group_of_row[i]) {
        spread.end_group();
        ++spread.groups;
      }
      add(i, spread);
    }
    for (Spread& spread : spreads) spread.end_group();
    return spreads;
  }

  const Cases& cases_;
  std::span<const std::uint32_t> by_group_;
  std::span<const std::uint32_t> part_of_;
  std::vector<RocAreas> areas_;
  std::vector<double> inverse_trials_;
  std::vector<float> placements_;
  std::vector<float> influences_;  ///< On the sum of the areas.
};

}  // namespace

std::vector<std::vector<RocAreas>> roc_areas(const Cases& cases,
                                             std::span<const std::uint32_t> by_group,
                                             std::span<const float> probabilities,
                                             std::size_t labels,
                                             std::span<const Partition> partitions) {
  std::vector<PartitionAreas> each;
  for (const Partition& partition : partitions) each.emplace_back(cases, by_group, partition);
  // Two classes have one curve.
  const bool is_binary = labels == 2 && cases.kinds[0].findings.empty();
  const std::size_t at_once = 2 * ThreadLimit::current();
  for (std::size_t first = is_binary ? 1 : 0; first < labels; first += at_once) {
    std::vector<Ranking> rankings(std::min(at_once, labels - first));
    tbb::parallel_for(std::size_t{0}, rankings.size(), [&](std::size_t k) {
      rankings[k] = ranking_of(cases, probabilities, labels, first + k);
    });
    tbb::parallel_for(std::size_t{0}, each.size(), [&](std::size_t p) {
      for (const Ranking& ranking : rankings) each[p].add(ranking);
    });
  }
  std::vector<std::vector<RocAreas>> all(each.size());
  tbb::parallel_for(std::size_t{0}, each.size(), [&](std::size_t p) {
    all[p] = each[p].finish();
    for (RocAreas& own : all[p]) own.by_label.resize(labels, own.mean);
  });
  return all;
}

}  // namespace coverset
