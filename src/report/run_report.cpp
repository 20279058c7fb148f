// The report on `predict` or `evaluate`: its opening sentence, its figures and its warnings.
#include <algorithm>
#include <numeric>

#include "coverset/answers.h"
#include "report/model_card.h"
#include "report/run_sections.h"
#include "wording/phrases.h"

namespace coverset {
namespace report {
namespace {

std::pair<Verdict, std::string> measured_sentence(const Run& run, const Evaluation& result) {
  const std::string start = fmt::format("On {}, the sets held the true label {} of the time",
                                        rows_text(run), percent(result.overall.coverage));
  if (!result.shortfalls.empty()) {
    const Shortfall& first = result.shortfalls[0];
    const bool overall = first.label.empty() && first.source.empty();
    return {
        Verdict::alarm,
        overall
            ? start + ", which is too far below the guarantee for sampling variation to explain."
            : fmt::format("{}, but only {} for {}, which is too far below the guarantee for "
                          "sampling variation to explain.",
                          start, percent(first.coverage), first.what())};
  }
  const bool below = std::min(result.overall.coverage, result.overall.by_group) <
                     1 - run.options.alpha.overall - 1e-9;
  const bool differs = percent(result.overall.by_group) != percent(result.overall.coverage);
  std::string sentence =
      start +
      (below && differs ? fmt::format(" ({} by patient)", percent(result.overall.by_group)) : "");
  if (run.shift && run.shift->alarm) {
    return {Verdict::alarm,
            fmt::format("{}, which {} the guarantee, {} the images are unlike the labelled ones.",
                        sentence, below ? "is below" : "agrees with", below ? "and" : "although")};
  }
  if (!below) return {Verdict::agrees, sentence + ", which agrees with the guarantee."};
  if (result.overall.interval.high >= 1 - run.options.alpha.overall)
    return {Verdict::agrees, sentence + ", which is within sampling variation of the guarantee."};
  return {Verdict::unknown,
          sentence +
              ", which is below the guarantee, though an unlucky support set could explain that."};
}

std::pair<Verdict, std::string> unmeasured_sentence(const Run& run) {
  const std::string start =
      fmt::format("Without labels, the guarantee could not be measured on {}", rows_text(run));
  if (!run.shift) return {Verdict::unknown, start + "."};
  if (run.shift->alarm)
    return {Verdict::alarm,
            start + ", and they are unlike the labelled ones, so the guarantee may not hold."};
  return {Verdict::unknown,
          start + ", but there is no sign that they are unlike the labelled ones."};
}

Markup headline_facts(const Run& run) {
  const RunCounts& found = run.counts;
  const auto rows = static_cast<double>(found.rows);
  const auto share_in_band = [&](std::size_t band) {
    double count = 0;
    for (std::size_t c = 0; c < found.by_band.rows(); ++c) count += found.by_band(c, band);
    return percent(count / rows, 0);
  };
  std::vector<Fact> all;
  if (const Evaluation* const result = run.evaluation) {
    const Interval& interval = result->overall.interval;
    all.push_back(
        {percent(result->overall.coverage),
         fmt::format("coverage ({} to {})", percent(interval.low), percent(interval.high))});
  }
  all.push_back(
      {fmt::format("{:.2f}",
                   std::accumulate(found.labels_held.begin(), found.labels_held.end(), 0.0) / rows),
       fmt::format("of {} labels in a set", count_text(run.summary.labels().size()))});
  all.push_back({share_in_band(1), "hold one label"});
  all.push_back({percent(static_cast<double>(found.all_ruled_out) / rows, 0), "fit no label"});
  all.push_back({percent(static_cast<double>(found.reviewed) / rows, 0), "go to review"});
  if (run.evaluation)
    all.push_back({percent(run.evaluation->balanced_accuracy, 0), "balanced accuracy"});
  if (run.shift)
    all.push_back(
        {percent(static_cast<double>(run.shift->unfamiliar) / static_cast<double>(run.shift->rows)),
         "are unfamiliar"});
  return facts(all);
}

Markup warnings(const Run& run) {
  Markup all;
  if (run.evaluation && !run.evaluation->shortfalls.empty())
    all += warning(describe(run.evaluation->shortfalls));
  if (run.evaluation && run.evaluation->excess_error)
    all += warning(describe_excess_error(*run.evaluation->excess_error, run.summary));
  if (run.shift && run.shift->alarm) all += warning(describe(*run.shift));
  if (const auto mix = run.counts.mix.result(); mix && mix->alarm) all += warning(describe(*mix));
  for (const std::string& text :
       describe_cautions(run.summary, run.options.predicting, run.options.alpha))
    all += warning(spelled(text, run.options.spell));
  if (const std::size_t count = run.counts.from_new_sources; count > 0) {
    all += warning(fmt::format(
        "{} images are not from a calibrated source, so their sets {}.", count_text(count),
        is_by_source(run.summary.options.guarantee) ? "hold every label" : "have no guarantee"));
  }
  if (run.counts.returning > 0)
    all += warning(spelled(describe_returning(run.counts.returning), run.options.spell) + '.');
  if (run.counts.small_bags > 0)
    all += warning(describe_small_bags(run.summary, run.counts.small_bags) + '.');
  for (const std::string& text : run.counts.sizes.warnings()) all += warning(text + '.');
  if (run.counts.incomplete > 0)
    all +=
        warning(fmt::format("{} answers are incomplete, since a file is missing or a slide has no "
                            "tissue. They go to review.",
                            count_text(run.counts.incomplete)));
  if (run.counts.unreadable > 0)
    all += warning(fmt::format("{} images could not be read, and are left out.",
                               count_text(run.counts.unreadable)));
  if (run.evaluation && run.evaluation->support_rows > 0)
    all += warning(fmt::format("{} images are among the labelled ones, and are left out.",
                               count_text(run.evaluation->support_rows)));
  if (run.evaluation && run.evaluation->near_copy_rows > 0)
    all += warning(fmt::format("{} images are near-copies of labelled ones, and are left out.",
                               count_text(run.evaluation->near_copy_rows)));
  return all;
}

Markup method_section(const Run& run) {
  const Summary& summary = run.summary;
  if (run.evaluation) {
    return markup("<section class=\"card\"><h1>Model card</h1>\n{}{}</section>\n",
                  section("Summary", promise_paragraphs(summary, run.options.alpha)),
                  card_sections(summary, run.options, run.evaluation));
  }
  std::string method =
      fmt::format("Method: {}{}. It was fitted on {} labelled images in {} groups",
                  describe_method(summary), run.options.predicting.smooth ? ", smoothed" : "",
                  count_text(summary.rows), count_text(summary.groups));
  if (summary.encoder) method += ", with the encoder " + short_name(describe(*summary.encoder));
  return section("Method and limits", paragraph(method + '.') + list(describe_limits(summary)));
}

std::string page_of(const Run& run) {
  const std::string title = fmt::format("Prediction sets for {}", short_name(run.options.input));
  const Markup promise = promise_paragraphs(run.summary, run.options.alpha);
  if (run.counts.rows == 0)
    return page(title, Verdict::unknown, "There were no images to give sets for.",
                promise + warnings(run) + method_section(run));
  if (!run.summary.findings.empty()) {
    const auto [verdict, sentence] = findings_sentence(run);
    return page(title, verdict, sentence,
                promise + findings_facts(run) + warnings(run) + findings_section(run) +
                    slides_section(run) + similar_section(run) + method_section(run));
  }
  const auto [verdict, sentence] =
      run.evaluation ? measured_sentence(run, *run.evaluation) : unmeasured_sentence(run);
  return page(title, verdict, sentence,
              promise + headline_facts(run) + warnings(run) + coverage_section(run) +
                  slides_section(run) + sets_section(run) + alpha_section(run) +
                  confidence_section(run) + images_section(run) + similar_section(run) +
                  method_section(run),
              run.evaluation ? clinic_page(run, *run.evaluation) : Markup());
}

}  // namespace
}  // namespace report

RunReport::RunReport(const Predictor& predictor, ReportOptions options)
    : predictor_(predictor),
      options_(std::move(options)),
      counts_(std::make_shared<RunCounts>(predictor,
                                          SetRule{predictor.summary().rates(options_.alpha),
                                                  options_.never_empty, options_.plain_sets},
                                          options_.maps)) {}

void RunReport::add(const Rows& rows, const Prediction& prediction,
                    std::span<const std::int32_t> labels) {
  counts_->add(rows, prediction, labels);
}

void RunReport::add_explained(const Rows& rows, const Prediction& prediction,
                              const Explanations& similar, std::span<const std::int32_t> labels) {
  for (std::size_t i = 0; i < prediction.size() && shows_more_explained(); ++i) {
    if ((labels.empty() ? prediction.best[i] : labels[i]) < 0) continue;
    const LabelSet set = prediction.set(i, counts_->rule);
    counts_->explained.push_back(
        {rows.first + i, rows.id(i), labels.empty() ? "" : rows.labels[i],
         std::string(decision_name(prediction.decision(i, set), predictor_.classes())),
         prediction.flags(i, set), similar[i]});
  }
}

bool RunReport::shows_more_explained() const {
  return counts_->explained.size() < RunCounts::most_explained;
}

std::string RunReport::html(const Evaluation& evaluation) const {
  return report::page_of({predictor_.summary(), options_, *counts_, &evaluation, evaluation.shift});
}

std::string RunReport::html(const std::optional<Shift>& shift) const {
  return report::page_of({predictor_.summary(), options_, *counts_, nullptr, shift});
}

}  // namespace coverset
