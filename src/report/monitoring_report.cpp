// The report on a log: what was found, and plots over time.
#include <algorithm>
#include <cmath>

#include "coverset/report.h"
#include "report/xy_plot.h"

namespace coverset {
namespace report {
namespace {

/// Days if the log has a few, and otherwise rows.
class TimeLine {
 public:
  explicit TimeLine(const Monitoring& result)
      : result_(result), by_day_(result.total().last.time - result.first.time >= 3 * day) {}

  double place(const Moment& moment) const {
    return by_day_ ? static_cast<double>(moment.time - result_.first.time) / day
                   : static_cast<double>(moment.row + 1);
  }

  Axis axis() const {
    return {.title = by_day_ ? "Days since " + time_text(result_.first.time).substr(0, 10)
                             : "Rows in the log",
            .from = 0,
            .mark = result_.shift ? std::optional(place(result_.shift->began)) : std::nullopt};
  }

  Series level(std::string name, double y) const {
    return {std::move(name), Series::Kind::dashes, 0, {{0, y}, {place(result_.total().last), y}}};
  }

  /// Periods are joined until each point has enough rows to mean something.
  Series shares(std::size_t Period::* part, std::size_t Period::* whole) const {
    const std::size_t enough = std::max<std::size_t>(result_.total().*whole / 30, 30);
    Series series{.name = {}, .kind = Series::Kind::marked_line};
    std::size_t left = result_.total().*whole;
    Period sum;
    for (const Period& period : result_.periods) {
      sum.*part += period.*part;
      sum.*whole += period.*whole;
      left -= period.*whole;
      if (sum.*whole == 0 || (left > 0 && (sum.*whole < enough || 2 * left < enough))) continue;
      const auto [count, of] = std::pair<double, double>(sum.*part, sum.*whole);
      const Interval interval = binomial_interval(count, of);
      series.points.push_back({place(period.last), count / of, interval.low, interval.high, 2.5});
      sum = {};
    }
    return series;
  }

 private:
  static constexpr std::int64_t day = 86'400;
  const Monitoring& result_;
  bool by_day_;
};

Markup plots_over_time(const Monitoring& result, const Summary& summary) {
  const TimeLine line(result);
  const auto share_axis = [](std::string title) {
    return Axis{.title = std::move(title), .percent = true, .from = 0};
  };
  Markup all;
  if (result.evidence) {
    Series evidence{.name = {}};
    for (const Period& period : result.periods) {
      if (period.evidence > 0)
        evidence.points.push_back({line.place(period.last), std::log10(period.evidence)});
    }
    all += figure(
        "Unusual images",
        "The share of images that are as unusual as the most unusual tenth of the support "
        "set, with its 95% interval.",
        xy_plot(
            line.axis(), share_axis("Share of images"),
            {line.shares(&Period::least_familiar, &Period::rows), line.level("Usual share", 0.1)}));
    all +=
        figure("Evidence of a shift",
               "It grows while unusual images are more common than chance allows. It falls again "
               "once they have become usual, but the alarm stays.",
               xy_plot(line.axis(), {.title = "Evidence (powers of 10)"},
                       {evidence, line.level("Alarm", -std::log10(lasting_shift_level))}));
  }
  all += figure("Sent to review", "The share of answers that a person had to look at.",
                xy_plot(line.axis(), share_axis("Share of answers"),
                        {line.shares(&Period::reviewed, &Period::rows)}));
  if (result.coverage.rows > 0) {
    std::vector series{line.shares(&Period::covered, &Period::labelled)};
    if (summary.findings.empty())
      series.push_back(line.level("Guaranteed", 1 - std::ranges::max(result.alpha)));
    all += figure("Coverage", "The share of sets that held the true label, where that is known.",
                  xy_plot(line.axis(), {.title = "Coverage", .percent = true, .to = 1}, series));
  }
  return (result.shift ? paragraph("The vertical line marks where the change seems to have begun.")
                       : Markup()) +
         columns(all);
}

std::string share_of(std::size_t part, std::size_t whole) {
  return whole == 0 ? "-" : percent(static_cast<double>(part) / static_cast<double>(whole));
}

Markup tables_of_log(const Monitoring& result, const Summary& summary) {
  std::vector<std::vector<std::string>> predicted{{"Prediction", "Rows", "To review", "Unusual"}};
  for (std::size_t c = 0; const Period& own : result.by_label) {
    predicted.push_back({summary.labels()[c++], count_text(own.rows),
                         share_of(own.reviewed, own.rows),
                         result.evidence ? share_of(own.least_familiar, own.rows) : "-"});
  }
  std::vector<std::vector<std::string>> covered{{"True label", "Rows", "Coverage", "95% interval"}};
  for (std::size_t c = 0; c < result.by_class.size(); ++c) {
    const Coverage& own = result.by_class[c];
    if (own.rows == 0) continue;
    covered.push_back({summary.classes[c], count_text(own.rows), percent(own.coverage),
                       percent(own.interval.low) + " to " + percent(own.interval.high)});
  }
  return section("By prediction", predicted.size() > 1 ? table(predicted, 1) : Markup()) +
         section("Coverage by class",
                 covered.size() == 1
                     ? Markup()
                     : table(covered, 1) +
                           paragraph(
                               result.audited
                                   ? "These are the cases of a random audit."
                                   : "These figures hold for all images only if the labelled ones "
                                     "were chosen without regard to their answers."));
}

}  // namespace
}  // namespace report

std::string monitoring_html(const Monitoring& result, const Summary& summary,
                            const std::string& log_name) {
  using namespace report;
  std::vector<std::string> alarms;
  if (result.shift) alarms.push_back(describe(*result.shift));
  if (!result.shortfalls.empty()) alarms.push_back(describe(result.shortfalls));
  if (result.mix && result.mix->alarm) alarms.push_back(describe(*result.mix));
  if (result.errors && result.errors->alarm) alarms.push_back(describe(*result.errors));
  Markup warnings;
  for (std::size_t k = 1; k < alarms.size(); ++k) warnings += warning(alarms[k]);
  if (const auto chosen = describe_chosen_labels(result))
    warnings += warning(spelled(*chosen, as_flag));
  if (result.errors && !result.errors->alarm) warnings += paragraph(describe(*result.errors));
  const auto uncounted = describe_uncounted(result);
  if (uncounted) warnings += warning(*uncounted);

  const Period total = result.total();
  std::vector<Fact> headline{
      {count_text(result.rows),
       fmt::format("answers, from {} to {}", time_text(result.first.time).substr(0, 10),
                   time_text(total.last.time).substr(0, 10))},
      {share_of(total.reviewed, total.rows), "went to review"}};
  if (result.evidence)
    headline.push_back(
        {share_of(total.least_familiar, total.rows), "are unusual (about 10% is normal)"});
  const bool labelled = result.coverage.rows > 0;
  if (labelled)
    headline.push_back({percent(result.coverage.coverage),
                        fmt::format("coverage of {} {} rows", count_text(result.coverage.rows),
                                    result.audited ? "audited" : "labelled")});
  const std::string quiet = fmt::format(
      "There is no alarm. {} {}",
      result.evidence ? fmt::format("The test for shift counted {} rows, one for each patient.",
                                    count_text(result.counted))
                      : "The images could not be tested for shift.",
      labelled               ? "Coverage is not clearly below the guarantee."
      : result.chosen_labels ? "Coverage could not be measured."
                             : "Without true labels, coverage could not be measured.");
  return page("Monitoring " + short_name(log_name),
              result.alarm()           ? Verdict::alarm
              : labelled && !uncounted ? Verdict::agrees
                                       : Verdict::unknown,
              alarms.empty() ? quiet : alarms[0],
              facts(headline) + warnings + section("Over time", plots_over_time(result, summary)) +
                  tables_of_log(result, summary));
}

}  // namespace coverset
