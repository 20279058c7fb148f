#include "report/run_sections.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "base/text.h"
#include "base/vectors.h"
#include "report/row_plots.h"
#include "report/xy_plot.h"
#include "wording/phrases.h"

namespace coverset::report {
namespace {

CoverageRow coverage_row(const std::string& name, const Coverage& part, double alpha,
                         bool falls_short = false) {
  return {
      name,       part.by_group, part.by_group_interval, 1 - alpha, "of " + count_text(part.groups),
      falls_short};
}

/// Whether just this class, source or pair of them was found short.
bool is_short(const Evaluation& result, const std::string& label, const std::string& source) {
  return std::ranges::any_of(result.shortfalls, [&](const Shortfall& x) {
    return x.label == label && x.source == source;
  });
}

Markup by_source(const Run& run, const Evaluation& result) {
  if (result.by_source.size() < 2) return {};
  const Guarantee guarantee = run.summary.options.guarantee;
  std::vector<CoverageRow> sources;
  std::vector<CoverageRow> cells;
  for (const auto& [name, overall, by_class] : result.by_source) {
    sources.push_back(
        coverage_row(name, overall, run.options.alpha.overall, is_short(result, "", name)));
    for (const auto& [c, part] : by_class) {
      const std::string& label = run.summary.classes[c];
      if (guarantee == Guarantee::per_class_and_source)
        cells.push_back(coverage_row(fmt::format("{} at {}", label, name), part,
                                     run.counts.rule.alpha[c], is_short(result, label, name)));
    }
  }
  return figure("By source",
                is_by_source(guarantee)
                    ? "The line is the guaranteed coverage."
                    : "Coverage is not guaranteed for each source. The line is the overall target.",
                coverage_plot(sources)) +
         figure("By class and source", "The line is the guaranteed coverage.",
                coverage_plot(cells));
}

Markup by_size(const Run& run, const Evaluation& result) {
  constexpr std::size_t most_sizes = 12;
  std::vector<std::pair<std::size_t, Coverage>> sizes(result.by_size.upper_bound(0),
                                                      result.by_size.end());
  std::ranges::stable_sort(sizes, std::greater{}, [](const auto& x) { return x.second.rows; });
  const bool cut = sizes.size() > most_sizes;
  if (cut) sizes.resize(most_sizes);
  std::ranges::sort(sizes, {}, [](const auto& x) { return x.first; });
  std::vector<CoverageRow> rows;
  rows.reserve(sizes.size());
  for (const auto& [size, part] : sizes)
    rows.push_back(coverage_row(fmt::format("{} label{}", size, size == 1 ? "" : "s"), part,
                                run.options.alpha.overall));
  return figure(
      "By set size",
      fmt::format(
          "Coverage is not guaranteed for each set size. The line is the overall target.{}{}",
          result.by_size.contains(0) ? " An empty set always misses." : "",
          cut ? " These are the commonest sizes." : ""),
      coverage_plot(rows));
}

Histogram shares_of(Histogram counts) {
  const double total = std::accumulate(counts.begin(), counts.end(), 0.0);
  for (double& count : counts) count /= total;
  return counts;
}

Markup examples(const Run& run, std::span<const RunCounts::Example> chosen, bool with_familiarity) {
  Markup all;
  for (const auto& [rank, row, id, label, set] : chosen) {
    const std::string jpeg = run.options.thumbnails(row);
    const std::vector<std::size_t> members(set.begin(), set.end());
    all += markup(
        "<div class=\"example\">{}{}<b>Set:</b> {}<br>{}{}</div>\n",
        jpeg.empty() ? Markup()
                     : markup(R"(<img alt="" src="data:image/jpeg;base64,{}">)", base64(jpeg)),
        label < 0 ? Markup()
                  : markup("<b>Label:</b> {}<br>", short_name(run.summary.classes[label])),
        set.empty() ? "empty" : short_name(listed(pick(run.summary.labels(), members))),
        with_familiarity ? markup("<b>Familiarity:</b> {:.3f}<br>", rank) : Markup(),
        short_name(id));
  }
  return chosen.empty() ? all : markup("<div class=\"examples\">{}</div>", all);
}

}  // namespace

std::string rows_text(const Run& run) {
  const std::optional<Per> per = run.summary.options.per;
  return fmt::format("{} {}{}", count_text(run.counts.rows),
                     per                         ? name_of(*per)
                     : run.counts.slides.empty() ? "image"
                                                 : "tile",
                     run.counts.rows == 1 ? "" : "s");
}

Markup coverage_section(const Run& run) {
  if (!run.evaluation) return {};
  const Evaluation& result = *run.evaluation;
  std::vector<CoverageRow> classes;
  for (std::size_t c = 0; c < result.by_class.size(); ++c) {
    // Classes that are calibrated as one have no line of their own to meet.
    const auto as_one = result.as_one.find(c);
    const Coverage& own = as_one == result.as_one.end() ? result.by_class[c] : as_one->second;
    const std::string name = ranked_name(run.summary, c);
    if (own.rows > 0 && std::cmp_equal(run.summary.outcomes.ranked_as(c), c))
      classes.push_back(
          coverage_row(name, own, run.counts.rule.alpha[c], is_short(result, name, "")));
  }
  const bool promised = is_by_class(run.summary.options.guarantee);
  return section(
      "How often the set held the true label",
      paragraph("Coverage is the share of sets that hold the true label. Here each patient counts "
                "once, as in the guarantee, and bars are 95% confidence intervals. The word short "
                "marks coverage too low to be explained by sampling variation in the test images "
                "and the support set.") +
          figure("By class",
                 promised
                     ? "The line is the guaranteed coverage."
                     : "Coverage is not guaranteed for each class. The line is the overall target.",
                 coverage_plot(classes)) +
          by_source(run, result) + by_size(run, result));
}

Markup sets_section(const Run& run) {
  const RunCounts& found = run.counts;
  SetShares shares{run.summary.labels(), run.evaluation != nullptr, found.by_band,
                   found.labels_held, found.together};
  for (std::size_t c = 0; c < shares.bands.rows(); ++c) {
    const double rows =
        std::accumulate(found.by_band.row(c).begin(), found.by_band.row(c).end(), 0.0);
    for (double& count : shares.bands.row(c)) count /= rows;
    for (std::size_t k = 0; k < shares.labels.cols(); ++k) shares.labels(c, k) /= rows;
    shares.mean_sizes[c] /= rows;
  }
  return section("What the sets hold", set_figures(shares));
}

Markup alpha_section(const Run& run) {
  const RunCounts& found = run.counts;
  const double used = run.options.alpha.overall;
  const auto last = std::clamp<std::size_t>(
      static_cast<std::size_t>(std::ceil(1.5 * used * RunCounts::alpha_steps)), 30,
      RunCounts::alpha_steps - 1);
  Series coverage{"measured, with its 95% interval"};
  Series promise{"guaranteed", Series::Kind::dashes};
  Series size{""};
  for (std::size_t step = 1; step <= last; ++step) {
    const double alpha = static_cast<double>(step) / RunCounts::alpha_steps;
    const auto kept_a_row = [&](const auto& counts) {
      return std::accumulate(counts.begin() + step, counts.end(), 0.0) /
             static_cast<double>(found.rows);
    };
    size.points.push_back({alpha, kept_a_row(found.all_p_values)});
    if (!run.evaluation) continue;
    const double rate = kept_a_row(found.true_p_values);
    const double trials = run.evaluation->overall.effective_rows;
    const auto [low, high] = binomial_interval(rate * trials, trials);
    coverage.points.push_back({alpha, rate, low, high});
    promise.points.push_back({alpha, 1 - alpha});
  }
  const Axis alpha{.title = "miss rate allowed (alpha)", .percent = true, .from = 0, .mark = used};
  return section(
      "Other miss rates",
      paragraph(fmt::format("Allowing more misses gives smaller sets. The vertical line is the "
                            "miss rate in use. These curves give every class the same miss rate{}.",
                            run.options.plain_sets && !run.options.never_empty
                                ? ""
                                : ", and do not add the predicted label to a set")) +
          columns(figure("Coverage", "Over all images.",
                         xy_plot(alpha, {.title = "coverage", .percent = true, .to = 1},
                                 {coverage, promise})) +
                  figure("Set size", "The mean over all images.",
                         xy_plot(alpha, {.title = "labels in a set", .from = 0}, {size}))));
}

Markup confidence_section(const Run& run) {
  const RunCounts& found = run.counts;
  std::vector<NamedHistogram> outcomes{
      {run.evaluation ? "prediction right" : "", shares_of(found.uncertainty[0])}};
  if (run.evaluation) outcomes.push_back({"prediction wrong", shares_of(found.uncertainty[1])});
  Markup figures =
      figure("Uncertainty", "Uncertainty is 1 - the top probability. It has no guarantee.",
             histogram_plot("uncertainty", outcomes));
  if (run.shift) {
    figures +=
        figure("Familiarity",
               "Familiarity is a p-value of how like the support set an image is. A peak at the "
               "left means that many images are unlike it.",
               histogram_plot(
                   "familiarity",
                   std::array{NamedHistogram{"these images", shares_of(found.familiarity)}}, true));
  }
  return section(
      "Uncertainty and familiarity",
      paragraph(run.shift
                    ? describe(*run.shift)
                    : "This predictor cannot tell whether images are unlike its labelled ones.") +
          columns(figures));
}

Markup slides_section(const Run& run) {
  // A slide is named after its patient or specimen, so only a report with other ids names it.
  const bool is_patient_data = run.options.thumbnails || !run.counts.explained.empty();
  std::size_t number = 0;
  const auto name_of = [&](const std::string& slide) {
    return is_patient_data ? short_name(slide) : fmt::format("Slide {}", ++number);
  };
  Markup maps;
  for (const SlideTiles& slide : run.counts.slides)
    maps += slide_maps(slide, name_of(slide.name), run.summary.labels());
  const std::span<const TileMap> pooled = run.options.maps;
  if (!pooled.empty()) {
    maps += warning(
        "the guarantee is for the slide, and not for a tile. A map shows only which tiles pull the "
        "answer towards a label of its set, and does not say what any tile is.");
  }
  for (const TileMap& map : pooled.first(std::min(pooled.size(), RunCounts::most_slides)))
    maps += pull_maps(map, name_of(map.tiles[0].slide),
                      run.counts.mapped_sets.at(group_key(map.bag)), run.summary.labels());
  if (number > 1) maps += paragraph("The slides are numbered in the order of the input.");
  if (run.counts.more_slides || pooled.size() > RunCounts::most_slides)
    maps += paragraph(fmt::format("Only the first {} slides are mapped.", RunCounts::most_slides));
  return section("Slides", maps);
}

Markup images_section(const Run& run) {
  if (!run.options.thumbnails) return {};
  return section(
      "Images to review",
      warning(
          "this section shows patients' images and their ids. Treat the report as patient data.") +
          figure("Missed",
                 "The set lacks the image's label. These are the ones whose label seemed least "
                 "likely.",
                 examples(run, run.counts.missed, false)) +
          figure("Least familiar", "The images least like the labelled ones.",
                 examples(run, run.counts.unfamiliar, true)));
}

}  // namespace coverset::report
