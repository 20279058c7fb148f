#include "report/set_figures.h"

#include <algorithm>
#include <cmath>

#include "report/row_plots.h"
#include "report/xy_plot.h"

namespace coverset::report {
namespace {

constexpr std::size_t most_in_a_heat_map = 16;
constexpr std::size_t most_pairs = 20;

Markup commonest_pairs(const SetShares& shares) {
  std::vector<std::tuple<double, std::size_t, std::size_t>> pairs;
  for (std::size_t c = 0; c < shares.labels.rows(); ++c) {
    for (std::size_t other = 0; other < shares.labels.cols(); ++other) {
      if (other != c && shares.labels(c, other) > 0)
        pairs.emplace_back(-shares.labels(c, other), c, other);
    }
  }
  std::ranges::sort(pairs);
  std::vector<SharesRow> rows;
  for (const auto& [negated, c, other] :
       std::span(pairs).first(std::min(pairs.size(), most_pairs))) {
    rows.push_back(
        {fmt::format("{} → {}", short_name(shares.classes[c]), short_name(shares.classes[other])),
         {-negated},
         percent(-negated, 0)});
  }
  return shares_plot(rows, std::array{Key{"", blue}});
}

}  // namespace

SizeBands::SizeBands(std::size_t classes)
    : middle_(classes <= 6 ? 4 : std::max<std::size_t>(5, classes / 10)) {
  // One hue from light to dark, so that they are ordered in grey too.
  constexpr auto shades = std::to_array<std::string_view>(
      {vermilion, "#cfe3f2", "#8fbfe0", "#4a94c8", "#16619e", "#082c54"});
  const std::array<std::size_t, 7> starts{0, 1, 2, 3, 4, middle_ + 1, classes + 1};
  for (std::size_t k = 0; k < shades.size() && starts[k] <= classes; ++k) {
    const std::size_t last = std::min(starts[k + 1] - 1, classes);
    std::string name =
        last > starts[k] ? fmt::format("{} to {}", starts[k], last) : std::to_string(last);
    if (k <= 1) name = k == 0 ? "empty" : "1 label";
    keys_.push_back({name, shades[k]});
  }
}

Markup set_figures(const SetShares& shares) {
  const std::string_view kind = shares.by_truth ? "true" : "predicted";
  std::vector<SharesRow> rows;
  for (std::size_t c = 0; c < shares.classes.size(); ++c) {
    if (std::isnan(shares.mean_sizes[c])) continue;
    const auto bands = shares.bands.row(c);
    rows.push_back({shares.classes[c],
                    {bands.begin(), bands.end()},
                    fmt::format("mean {:.2f}", shares.mean_sizes[c])});
  }
  Markup sizes = figure("Set sizes by class",
                        fmt::format("Shares of the images of each {} class. An empty set "
                                    "rules out every label, so its image needs review.",
                                    kind),
                        shares_plot(rows, SizeBands(shares.classes.size()).keys()));
  if (shares.labels.empty()) return sizes;
  const bool few = shares.classes.size() <= most_in_a_heat_map;
  return sizes + figure("Which labels share sets",
                        few ? fmt::format("Each row is a {} class. It shows the percentage of its "
                                          "sets that hold each label.",
                                          kind)
                            : fmt::format("The commonest cases: how often the sets of the first {} "
                                          "class hold the second label.",
                                          kind),
                        few ? heat_map(shares.classes, shares.labels) : commonest_pairs(shares));
}

Markup histogram_plot(const std::string& title, std::span<const NamedHistogram> histograms,
                      bool with_even_line) {
  constexpr double width = 1.0 / Profile::bins;
  std::vector<Series> series;
  for (const auto& [name, shares] : histograms) {
    Series& one = series.emplace_back(Series{name, Series::Kind::bars, series.size()});
    for (std::size_t k = 0; k < shares.size(); ++k)
      one.points.push_back({(static_cast<double>(k) + 0.5) * width, shares[k]});
  }
  if (with_even_line)
    series.push_back(
        {"like the labelled images", Series::Kind::dashes, 0, {{0, width}, {1, width}}});
  return xy_plot({.title = title, .from = 0, .to = 1},
                 {.title = "share of images", .percent = true, .from = 0}, series);
}

}  // namespace coverset::report
