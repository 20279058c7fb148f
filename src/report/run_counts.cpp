#include "report/run_counts.h"

#include <algorithm>
#include <cmath>

#include "base/text.h"

namespace coverset {
namespace {

constexpr std::size_t most_classes_in_pairs = 1000;

std::size_t bin_of(double share) {
  return static_cast<std::size_t>(
      std::clamp(share * Profile::bins - 1e-7, 0.0, Profile::bins - 1.0));
}

/// As `kept` has it.
std::size_t step_of(double p_value) {
  return static_cast<std::size_t>(static_cast<int>((p_value - 1e-9) * RunCounts::alpha_steps));
}

template <class Make>
void consider(std::vector<RunCounts::Example>& examples, double rank, const Make& make) {
  if (examples.size() == RunCounts::most_examples) {
    if (rank >= examples.back().rank) return;
    examples.pop_back();
  }
  examples.insert(std::ranges::upper_bound(examples, rank, {}, &RunCounts::Example::rank),
                  make(rank));
}

}  // namespace

RunCounts::RunCounts(Predictor fitted, SetRule set_rule, std::span<const TileMap> maps)
    : predictor(std::move(fitted)),
      rule(std::move(set_rule)),
      bands(predictor.classes().size()),
      mix(predictor),
      sizes(predictor),
      workload(predictor.summary()),
      by_band(predictor.classes().size(), bands.keys().size()),
      labels_held(by_band.rows()),
      kept_findings(predictor.summary().findings.size()),
      present_findings(kept_findings) {
  for (const TileMap& map : maps) mapped_sets[group_key(map.bag)];
  if (const std::size_t labels = by_band.rows(); labels <= most_classes_in_pairs)
    together = {labels, labels};
}

void RunCounts::add(const Rows& batch, const Prediction& prediction,
                    std::span<const std::int32_t> labels) {
  std::vector<double> unused(labels_held.size());
  mix.add(batch, prediction);
  sizes.add(batch);
  LabelSet set;
  for (std::size_t i = 0; i < prediction.size(); ++i) {
    const std::int32_t best = prediction.best[i];
    unreadable += best == Prediction::unreadable ? 1 : 0;
    if ((labels.empty() ? best : labels[i]) < 0) continue;
    const std::int32_t own = labels.empty() ? best : predictor.summary().outcomes.of(labels[i]);
    ++rows;
    from_new_sources += prediction.is_new_source(i) ? 1 : 0;
    incomplete += prediction.is_incomplete(i) ? 1 : 0;
    returning += prediction.is_returning(i) ? 1 : 0;
    small_bags += prediction.is_small_bag(i) ? 1 : 0;

    const auto p_values = prediction.p_values.row(i);
    double* const held = together.empty() ? unused.data() : together.row(own).data();
    prediction.list_set(i, rule, set);
    reviewed += prediction.decision(i, set) == Prediction::review ? 1 : 0;
    if (!mapped_sets.empty() && mapped_sets.contains(group_key(batch.id(i))))
      mapped_sets[group_key(batch.id(i))] = prediction.set(i, rule).labels;
    if (!std::isnan(prediction.familiarity[i])) ++familiarity[bin_of(prediction.familiarity[i])];
    if (prediction.findings) {
      add_findings(prediction, i, set);
      continue;
    }
    all_ruled_out += set.ruled_all_out ? 1 : 0;
    if (!labels.empty()) workload.add(prediction, i, labels[i], set, rule.plain);
    for (const std::int32_t c : set.labels) ++held[c];
    for (const double p : p_values) ++all_p_values[step_of(p)];
    const std::size_t size = set.labels.size();
    ++by_band(own, bands.of(size));
    labels_held[own] += static_cast<double>(size);
    ++true_p_values[step_of(p_values[own])];
    ++uncertainty[own == best ? 0 : 1]
                 [bin_of(1 - std::ranges::max(prediction.probabilities.row(i)))];
    if (!batch.tiles.empty()) add_tile(batch.tiles[i], best, size);

    const auto example = [&](double rank) {
      return Example{rank, batch.first + i, batch.id(i), labels.empty() ? -1 : labels[i],
                     prediction.set(i, rule).labels};
    };
    if (!labels.empty() && std::ranges::find(set.labels, own) == set.labels.end())
      consider(missed, prediction.probabilities(i, own), example);
    if (!std::isnan(prediction.familiarity[i]))
      consider(unfamiliar, prediction.familiarity[i], example);
  }
}

void RunCounts::add_findings(const Prediction& prediction, std::size_t row, const LabelSet& set) {
  for (const std::int32_t k : set.labels) ++kept_findings[k];
  for (const std::int32_t k : prediction.present(row, rule).labels) ++present_findings[k];
  all_ruled_out += set.labels.empty() ? 1 : 0;
}

void RunCounts::add_tile(const Tile& tile, std::int32_t best, std::size_t size) {
  auto slide = std::ranges::find(slides, tile.slide, &report::SlideTiles::name);
  if (slide == slides.end()) {
    more_slides = slides.size() == most_slides;
    if (more_slides) return;
    slide = slides.insert(slide, {tile.slide, tile.side});
  }
  slide->tiles.push_back({tile.x, tile.y, static_cast<std::uint16_t>(best),
                          static_cast<std::uint16_t>(bands.of(size))});
}

}  // namespace coverset
