#include "kernels/fixed_logits.h"

#include <oneapi/tbb/parallel_for.h>

#include <algorithm>
#include <cmath>

#include "base/vectors.h"

namespace coverset::kernels {
namespace {

/// Stands for the logarithm of an empty sum, and stays finite in the kernels' arithmetic.
constexpr float log_of_nothing = -1e20F;
/// A chunk's products with so many rows stay in the second cache.
constexpr std::size_t most_block_rows = 512;

/// A smaller share would hide a move at which exp2 saturates.
constexpr float least_share = 0x1p-50F;

/// One row's log odds against its label, and their sums. The likeliest rival is kept apart, since
/// taking it off a total would cancel.
class Rivals {
 public:
  Rivals(const FixedParts& parts, std::size_t i)
      : log_odds_(parts.lengths.size()), below_top_(log_odds_.size()) {
    const auto label = static_cast<std::size_t>(parts.labels[i]);
    for (std::size_t c = 0; c < log_odds_.size(); ++c)
      log_odds_[c] = parts.scale * parts.dots.row(i)[c] / parts.lengths[c];
    own_logit = log_odds_[label];
    for (double& logit : log_odds_) logit -= own_logit;

    below_top_ = log_odds_;
    below_top_[label] = -HUGE_VAL;
    top_ = index_of_largest(std::span(below_top_));
    below_top_[top_] = -HUGE_VAL;
    second_ = std::max<double>(std::ranges::max(below_top_), log_of_nothing);
    for (double& value : below_top_) sum_ += value = std::exp2(value - second_);
    runner_up_ = std::exp2(second_ - log_odds_[top_]);
  }

  double log_odds(std::size_t c) const { return log_odds_[c]; }
  /// Of the odds of all classes but the row's own and c.
  double log_sum_without(std::size_t c) const {
    if (c == top_) return second_ + std::log2(std::max(sum_, 1.0));
    return log_odds_[top_] + std::log2(1 + runner_up_ * (sum_ - below_top_[c]));
  }

  double own_logit;

 private:
  std::vector<double> log_odds_;
  std::vector<double> below_top_;  // Odds against the runner-up.
  std::size_t top_;
  double second_;
  double sum_ = 0;
  double runner_up_;
};

void tabulate_by_row(const FixedParts& parts, const Rivals& rivals, std::size_t i,
                     FixedLogits& fixed) {
  std::ranges::copy(parts.dots.row(i), &fixed.dots(i, 0));
  if (fixed.has_text) std::ranges::copy(parts.text_dots.row(i), &fixed.text_dots(i, 0));
  for (std::size_t c = 0; c < parts.lengths.size(); ++c) {
    fixed.log_odds(i, c) = static_cast<float>(rivals.log_odds(c));
    fixed.odds(i, c) = std::exp2(std::clamp(fixed.log_odds(i, c), -exp2_range, exp2_range));
  }
}

void tabulate_by_label(const FixedParts& parts, std::size_t place, FixedLogits& fixed) {
  const std::size_t classes = parts.lengths.size();
  const std::size_t i = fixed.order[place];
  const Rivals rivals(parts, i);
  const double log_total = rivals.log_sum_without(parts.labels[i]);
  const std::size_t block = place / fixed.block_rows();
  for (std::size_t c = 0; c < classes; ++c) {
    const auto set = [&](FixedLogits::Entry entry, double value) {
      fixed.by_label((block * classes + c) * fixed.entries() + entry, place % fixed.block_rows()) =
          static_cast<float>(value);
    };
    // A row is counted for its own label elsewhere, so here it must never count.
    const bool own = std::cmp_equal(c, parts.labels[i]);
    set(FixedLogits::dot, own ? log_of_nothing : parts.dots.row(i)[c]);
    set(FixedLogits::log_rest, own ? log_of_nothing : rivals.log_sum_without(c));
    if (fixed.has_text) set(FixedLogits::text_dot, parts.text_dots.row(i)[c]);
    if (own) continue;
    const auto dot = static_cast<float>(parts.dots.row(i)[c]);
    const float share = std::exp2(static_cast<float>(rivals.log_odds(c) - log_total));
    for (const std::size_t s : {place % fixed.block_rows() / strip_rows, fixed.strips()}) {
      FixedLogits::Strip& strip = fixed.by_strip(block * classes + c, s);
      strip = {std::min(strip.least_dot, dot), std::max(strip.most_dot, dot),
               std::max({strip.share, share, least_share})};
    }
  }
}

/// For the room that the bounds leave.
void find_magnitudes(const FixedParts& parts, FixedLogits& fixed) {
  const auto raise = [](float& largest, double value) {
    largest = std::max(largest, static_cast<float>(std::abs(value)));
  };
  for (std::size_t i = 0; i < parts.labels.size(); ++i) {
    for (std::size_t c = 0; c < fixed.scales.size(); ++c) {
      raise(fixed.largest_logit, fixed.scales[c] * parts.dots.row(i)[c]);
      if (fixed.has_text) raise(fixed.largest_text_dot, parts.text_dots.row(i)[c]);
    }
  }
}

}  // namespace

FixedLogits::FixedLogits(const FixedParts& parts, const FitOptions& options)
    : weight(parts.weight),
      has_text(parts.text_dots.rows > 0),
      labels(parts.labels.begin(), parts.labels.end()),
      own_logits(labels.size()),
      own_dots(labels.size()),
      own_text_dots(labels.size()),
      log_totals(labels.size()) {
  const std::size_t rows = labels.size();
  const std::size_t classes = parts.lengths.size();
  if (options.chosen_score() != Score::lac) {
    dots = log_odds = odds = {rows, classes};
    if (has_text) text_dots = dots;
  }
  tbb::parallel_for(std::size_t{0}, rows, [&](std::size_t i) {
    const Rivals rivals(parts, i);
    own_logits[i] = static_cast<float>(rivals.own_logit);
    own_dots[i] = static_cast<float>(parts.dots.row(i)[labels[i]]);
    if (has_text) own_text_dots[i] = static_cast<float>(parts.text_dots.row(i)[labels[i]]);
    log_totals[i] = static_cast<float>(rivals.log_sum_without(labels[i]));
    if (!dots.empty()) tabulate_by_row(parts, rivals, i, *this);
  });
  if (options.chosen_score() != Score::lac || is_by_class(options.guarantee)) return;

  const std::size_t block =
      std::min(most_block_rows, (rows + max_lanes - 1) / max_lanes * max_lanes);
  by_label = {(rows + block - 1) / block * classes * entries(), block};
  order = order_by(log_totals);
  by_strip = {blocks() * classes, strips() + 1};
  for (const float length : parts.lengths) scales.push_back(parts.scale / length);
  find_magnitudes(parts, *this);
  tbb::parallel_for(std::size_t{0}, rows, block, [&](std::size_t first) {
    for (std::size_t place = first; place < std::min(first + block, rows); ++place)
      tabulate_by_label(parts, place, *this);
  });
  for (Strip& strip : by_strip.flat()) {
    if (strip.share == 0) strip = {0, 0, 0};  // All of its rows have the candidate's label.
  }
}

Chunk FixedLogits::make_chunk(std::size_t width, std::size_t vectors, std::size_t classes) const {
  Chunk chunk(width, vectors, classes);
  if (!labels.empty()) chunk.scales = chunk.moved = chunk.thresholds = Panels<float>(classes);
  if (has_text) chunk.changes = chunk.scales;
  if (!by_strip.empty()) chunk.ceilings = chunk.scales;
  return chunk;
}

}  // namespace coverset::kernels
