// The first page of a report on labelled rows: what the decisions come to for 1,000 patients.
#include <algorithm>
#include <cmath>

#include "base/vectors.h"
#include "report/clinic_promise.h"
#include "report/rate_table.h"
#include "report/xy_plot.h"
#include "wording/phrases.h"

namespace coverset::report {
namespace {

long of_1000(double share) { return std::lround(1000 * share); }

/// A miss that was seen must not be rounded away.
std::string missed_text(double share) {
  if (share > 0 && of_1000(share) == 0) return "fewer than 1";
  return count_text(of_1000(share));
}

std::string range_text(const Rate& rate) {
  return fmt::format("95% interval {:.0f} to {:.0f}", std::floor(1000 * rate.interval.low + 1e-6),
                     std::ceil(1000 * rate.interval.high - 1e-6));
}

class ClinicPage {
 public:
  ClinicPage(const Run& run, const Evaluation& result)
      : run_(run),
        result_(result),
        figures_(result.decisions),
        cleared_(figures_.by_outcome.empty() ? std::nullopt : cleared_outcome(run.summary)) {
    std::vector<std::string> sought = run.summary.labels();
    if (cleared_) sought.erase(sought.begin() + *cleared_);
    sought_ = in_words(sought, "or");
  }

  Markup lead() const {
    const long reviewed = of_1000(figures_.reviewed.value);
    std::string text = !run_.counts.slides.empty()                     ? "Of 1,000 tiles"
                       : run_.summary.options.per == Per::slide        ? "Of 1,000 slides"
                       : result_.overall.groups < result_.overall.rows ? "Of 1,000 images"
                                                                       : "Of 1,000 patients";
    std::vector<std::pair<Key, long>> parts;
    if (cleared_) {
      const OutcomeFigures& clear = figures_.by_outcome[*cleared_];
      const long cleared = std::min(of_1000(clear.decided.value), 1000 - reviewed);
      const long referred = 1000 - cleared - reviewed;
      text += fmt::format(
          ", {} are cleared of {}, {} go to review and {} are referred. {} of the 1,000 have {}, "
          "and {} of those {} missed ({}).",
          count_text(cleared), sought_, count_text(reviewed), count_text(referred),
          missed_text(1 - clear.share), sought_, missed_text(clear.mistaken.value),
          clear.mistaken.value > 0 && of_1000(clear.mistaken.value) <= 1 ? "is" : "are",
          range_text(clear.mistaken));
      if (const Rate ill = figures_.triage.value_or(Triage()).referred_ill; !std::isnan(ill.value))
        text += fmt::format(" Of those referred, {} have {}.", percent(ill.value, 0), sought_);
      parts = {{{"cleared", blue}, cleared},
               {{"review", grey}, reviewed},
               {{"referred", vermilion}, referred}};
    } else {
      text += fmt::format(", {} get an answer without review and {} go to review.",
                          count_text(1000 - reviewed), count_text(reviewed));
      if (figures_.reviewed.value < 1) {
        text += fmt::format(
            " The answer is wrong for {} of them, which is {} of the answers (95% interval {} to "
            "{}).",
            missed_text(figures_.error.value * (1 - figures_.reviewed.value)),
            percent(figures_.error.value), percent(figures_.error.interval.low),
            percent(figures_.error.interval.high));
      }
      parts = {{{"answered", blue}, 1000 - reviewed}, {{"review", grey}, reviewed}};
    }
    return markup("<p class=\"lead\">{}</p>\n{}", text, whole(parts));
  }

  Markup verdict() const {
    if (!result_.shortfalls.empty() || result_.excess_error)
      return warning(
          "the tool did worse in this test than was promised, by more than chance. Do not rely on "
          "it.");
    if (run_.shift && run_.shift->alarm)
      return warning(
          "the test images are unlike the labelled ones, so the promise may not hold for them.");
    if (result_.mix && result_.mix->alarm)
      return warning(
          "the test has a different mix of diagnoses from the labelled images, so the promise may "
          "not hold for it.");
    if (!describe_cautions(run_.summary, run_.options.predicting, run_.options.alpha).empty() ||
        result_.new_source_rows > 0)
      return warning(
          "the next page has cautions that limit this tool or its promise. Have them explained "
          "before you rely on it.");
    if (figures_.error.interval.low > run_.summary.options.max_error.value_or(1))
      return warning(
          "more of the answers counted above are wrong than the promise allows. It counts one "
          "image of each patient, in the labelled images' mix of diagnoses.");
    std::vector<std::string> untested;
    for (std::size_t c = 0; c < result_.by_class.size(); ++c) {
      if (result_.by_class[c].rows == 0) untested.push_back(run_.summary.classes[c]);
    }
    if (!untested.empty())
      return warning(fmt::format("the test has no patient with {}, so it says nothing about them.",
                                 in_words(untested, "or")));
    const auto below =
        classes_below_target(result_, run_.summary, run_.summary.rates(run_.options.alpha));
    if (!below.empty())
      return paragraph(
          fmt::format("The test missed more cases of {} than promised. An unlucky choice of "
                      "labelled images could explain that.",
                      in_words(below, "and")));
    return paragraph("The test found no sign that the promise is broken.");
  }

  Markup outcome_table() const {
    constexpr std::size_t most = 6;
    std::vector<std::size_t> shown = every_index(figures_.by_outcome.size());
    if (cleared_) std::erase(shown, *cleared_);
    const bool cut = shown.size() > most;
    if (cut) {
      std::ranges::stable_sort(shown, {}, [&](std::size_t o) {
        const double sensitivity = figures_.by_outcome[o].sensitivity.value;
        return std::isnan(sensitivity) ? 2 : sensitivity;
      });
      shown.resize(most);
    }
    if (shown.empty()) return {};
    RateTable table{"", "Have it", "Found", "In review", "Missed", "Answer is right"};
    for (const std::size_t o : shown) {
      const OutcomeFigures& one = figures_.by_outcome[o];
      table.row(run_.summary.labels()[o], missed_text(one.share))
          .rate(one.found)
          .rate(one.reviewed)
          .rate(one.sensitivity.complement())
          .rate(one.answer_value);
    }
    return table.html() +
           markup(
               "<p class=\"aside\">Of 1,000, so many have the diagnosis. They are given it as "
               "their answer (found), go to review, or are given another (missed). The last "
               "column is the share who have it among those given it. Under each share is its 95% "
               "interval, which counts patients.{}</p>\n",
               cut ? " These are the diagnoses that were missed most." : "");
  }

  Markup tradeoff() const {
    const Workload& workload = run_.counts.workload;
    const bool clears = cleared_outcome(run_.summary).has_value();
    const auto [missed, work] = workload.in_use(figures_.shares);
    Series curve{"other settings"};
    for (const auto& point : workload.curve(figures_.shares)) {
      constexpr double of_interest = 0.2;
      if (point.missed <= std::max(of_interest, 1.5 * missed))
        curve.points.push_back({point.missed, point.work});
    }
    const Series used{
        "the setting in use", Series::Kind::marks, 5, {{.x = missed, .y = work, .radius = 6}}};
    return figure(
        "Workload against misses",
        "Allowing more misses leaves less work. A setting that is chosen from this plot must be "
        "confirmed on new patients.",
        xy_plot(
            {.title = clears ? "missed, of those who have it" : "wrong answers, of all patients",
             .percent = true,
             .from = 0},
            {.title = clears ? "not cleared" : "in review", .percent = true, .from = 0, .to = 1},
            {curve, used}));
  }

 private:
  static Markup whole(std::span<const std::pair<Key, long>> parts) {
    Markup bars;
    std::vector<Key> keys;
    long before = 0;
    for (const auto& [key, count] : parts) {
      bars += markup(R"(<rect x="{:.1f}%" width="{:.1f}%" height="22" fill="{}"/>)",
                     static_cast<double>(before) / 10, static_cast<double>(count) / 10, key.colour);
      keys.push_back({fmt::format("{} {}", count_text(count), key.name), key.colour});
      before += count;
    }
    return markup("<svg class=\"whole\">{}</svg>{}", bars, legend(keys));
  }

  const Run& run_;
  const Evaluation& result_;
  const DecisionFigures& figures_;
  std::optional<std::int32_t> cleared_;
  std::string sought_;  // The outcomes that a patient is cleared of.
};

}  // namespace

Markup clinic_page(const Run& run, const Evaluation& result) {
  const ClinicPage page(run, result);
  return markup(
      "<section class=\"front\"><h1>Summary for the clinical lead</h1>\n{}{}{}{}{}"
      "<p class=\"aside\">coverset is research software, not a medical device. The statistics "
      "follow.</p></section>\n",
      page.lead(), page.outcome_table(), section("What was promised", promise_in_plain_words(run)),
      section("What was measured, and on whom",
              measurement_in_plain_words(run, result) + page.verdict()),
      columns(page.tradeoff() +
              markup("<div>{}</div>",
                     section("The limits of the promise", list(describe_limits(run.summary))))));
}

}  // namespace coverset::report
