#include <fmt/chrono.h>

#include <algorithm>
#include <unordered_set>

#include "base/beta.h"
#include "base/text.h"
#include "coverset/monitoring.h"
#include "monitor/labelled_rows.h"
#include "monitor/shift_bets.h"

namespace coverset {
namespace {

constexpr std::size_t most_periods = 128;
constexpr std::size_t most_waiting = 200'000;

Period joined_periods(const Period& a, const Period& b) {
  return {b.last,
          a.rows + b.rows,
          a.reviewed + b.reviewed,
          a.least_familiar + b.least_familiar,
          a.labelled + b.labelled,
          a.covered + b.covered,
          std::max(a.evidence, b.evidence)};
}

/// The likelihood ratio of any mix of predictions to that of the calibration rows.
Mix lasting_mix(const Summary& summary, const Acceptance& calibrated,
                std::span<const double> seen) {
  const double rows = std::reduce(seen.begin(), seen.end());
  const auto labels = static_cast<double>(seen.size());
  const auto known = static_cast<double>(calibrated.rows);
  Mix mix;
  for (std::size_t c = 0; c < seen.size(); ++c) {
    const auto own = static_cast<double>(calibrated.predicted[c]);
    const double log_ratio = log_beta(seen[c] + 1, rows - seen[c] + 1) -
                             log_beta(seen[c] + own + 1, rows - seen[c] + known - own + 1) +
                             log_beta(own + 1, known - own + 1);
    if (c == 0 || seen[c] / rows - own / known > mix.share - mix.expected)
      mix = {summary.labels()[c], seen[c] / rows, own / known, mix.alarm};
    mix.alarm = mix.alarm || log_ratio >= std::log(labels / lasting_mix_level);
  }
  return mix;
}

}  // namespace

struct LogMonitor::State {
  explicit State(Predictor fitted)
      : predictor(std::move(fitted)),
        summary(predictor.summary()),
        bets(predictor),
        predicted(predictor.classes().size()),
        labelled(std::make_unique<LabelledRows>(predictor)) {
    if (summary.findings.empty()) result.by_label.resize(predicted.size());
  }

  Period& period_of(const LoggedRow& row) { return result.periods[row.moment.row / period_rows]; }

  void make_room(const LoggedRow& row) {
    std::vector<Period>& periods = result.periods;
    if (row.moment.row == most_periods * period_rows) {
      for (std::size_t i = 0; i < most_periods / 2; ++i)
        periods[i] = joined_periods(periods[2 * i], periods[2 * i + 1]);
      periods.resize(most_periods / 2);
      period_rows *= 2;
    }
    periods.resize(row.moment.row / period_rows + 1);
  }

  void count_chosen() {
    if (!chosen) return;
    LoggedRow row = std::move(*chosen);
    chosen.reset();
    ++predicted[row.best];
    if (std::isnan(row.familiarity)) return;
    if (!waiting.empty() &&
        (row.moment.time != waiting[0].moment.time || waiting.size() == most_waiting ||
         is_by_class(summary.options.guarantee)))
      bet_on_waiting();
    waiting.push_back(std::move(row));
  }

  /// A run's rows are often sorted by class, which a guarantee that is not by class would take for
  /// a changing mix. So they are put in the order of their keys, and their places stay.
  void bet_on_waiting() {
    std::vector<Moment> places(waiting.size());
    std::ranges::transform(waiting, places.begin(), &LoggedRow::moment);
    std::ranges::sort(waiting, {}, &LoggedRow::key);
    for (std::size_t i = 0; LoggedRow& row : waiting) {
      row.moment = places[i++];
      period_of(row).evidence = std::max(period_of(row).evidence, bets.add(row));
    }
    waiting.clear();
  }

  /// The bets count a group once, so they cannot see one slide, or a placeholder for every patient.
  void count_flags(const LoggedRow& row) {
    constexpr std::size_t least_rows = 20;
    if (!(row.familiarity <= unfamiliar_level_of(summary.ranked_rows) + 1e-9)) return;
    if (++flagged == 1) first_flagged = row.moment;
    if (!mostly_flagged && keys.size() >= least_rows && 2 * flagged > keys.size())
      mostly_flagged = LastingShift{first_flagged, row.moment};
  }

  std::vector<std::string> least_familiar_since(const Moment& began) {
    constexpr std::size_t most_listed = 10;
    std::erase_if(unusual, [&](const Unusual& one) { return one.row < began.row; });
    std::ranges::stable_sort(unusual, {}, &Unusual::familiarity);
    unusual.resize(std::min(unusual.size(), most_listed));
    std::vector<std::string> ids(unusual.size());
    std::ranges::transform(unusual, ids.begin(), &Unusual::id);
    return ids;
  }

  Predictor predictor;
  const Summary& summary;
  Monitoring result;
  std::size_t period_rows = 1;

  ShiftBets bets;
  std::vector<double> predicted;
  std::unordered_set<std::uint64_t> keys;
  std::unordered_set<std::size_t> groups;
  std::size_t flagged = 0;
  Moment first_flagged;
  std::optional<LastingShift> mostly_flagged;
  /// Of the latest group's rows that were answered together, the one with the least key.
  std::optional<LoggedRow> chosen;
  std::vector<LoggedRow> waiting;

  struct Unusual {
    double familiarity = 0;
    std::size_t row = 0;
    std::string id;
  };
  std::vector<Unusual> unusual;

  std::unique_ptr<LabelledRows> labelled;
};

LogMonitor::LogMonitor(const Predictor& predictor) : state_(std::make_shared<State>(predictor)) {}

void LogMonitor::add(const LoggedRow& row) {
  State& state = *state_;
  Monitoring& result = state.result;
  if (result.rows++ == 0) result.first = row.moment;
  state.make_room(row);
  const Period own{row.moment, 1, row.reviewed ? 1U : 0U,
                   is_least_familiar(row.familiarity) ? 1U : 0U};
  state.period_of(row) = joined_periods(state.period_of(row), own);
  if (!result.by_label.empty())
    result.by_label[row.best] = joined_periods(result.by_label[row.best], own);
  if (row.in_support || !state.keys.insert(row.key).second) return;
  state.count_flags(row);
  if (is_least_familiar(row.familiarity))
    state.unusual.push_back({row.familiarity, row.moment.row, row.id});

  std::optional<LoggedRow>& chosen = state.chosen;
  if (chosen && !row.group.empty() && row.group == chosen->group && row.source == chosen->source &&
      row.moment.time == chosen->moment.time) {
    if (row.key < chosen->key) chosen = row;
    return;
  }
  state.count_chosen();
  if (row.group.empty() || state.groups.insert(patient_key(row)).second) chosen = row;
}

void LogMonitor::add_label(const LoggedRow& row, const std::string& origin) {
  state_->result.has_labels = true;
  const std::optional<bool> covered = state_->labelled->add(row, origin);
  if (!covered) return;
  ++state_->period_of(row).labelled;
  state_->period_of(row).covered += *covered ? 1 : 0;
}

void LogMonitor::forget_labels() {
  state_->labelled = std::make_unique<LabelledRows>(state_->predictor);
  for (Period& period : state_->result.periods) period.labelled = period.covered = 0;
}

Monitoring LogMonitor::finish(std::vector<double> alpha) {
  State& state = *state_;
  state.count_chosen();
  state.bet_on_waiting();
  Monitoring result = std::move(state.result);
  result.counted = state.bets.rows();
  if (result.counted > 0) result.evidence = result.total().evidence;
  result.shift = state.bets.shift() ? state.bets.shift() : state.mostly_flagged;
  if (result.shift) result.shift->least_familiar = state.least_familiar_since(result.shift->began);
  if (const auto& calibrated = state.summary.acceptance; calibrated && !state.keys.empty())
    result.mix = lasting_mix(state.summary, *calibrated, state.predicted);
  result.alpha = std::move(alpha);
  state.labelled->conclude(result);
  return result;
}

Period Monitoring::total() const {
  return std::accumulate(periods.begin(), periods.end(), Period{}, joined_periods);
}

std::string time_text(std::int64_t time) {
  return fmt::format("{:%Y-%m-%dT%H:%M:%S}Z", fmt::gmtime(static_cast<std::time_t>(time)));
}

std::optional<std::string> describe_uncounted(const Monitoring& result) {
  constexpr std::size_t enough = 20;
  const bool few = enough * result.counted < result.rows && result.counted < enough;
  const bool telling =
      result.rows >= result.counted + enough && 5 * result.total().least_familiar > result.rows;
  if (!result.evidence || result.shift || !(few || telling)) return std::nullopt;
  return fmt::format(
      "The test for shift counts only {} of the {} rows, since the others repeat a group or an "
      "image, so it may be missing a change. Check that different patients do not share an id, "
      "such as a placeholder from anonymising, or the same number at two sites.",
      result.counted, result.rows);
}

std::string describe(const LastingShift& shift) {
  const auto place = [](const Moment& moment) {
    return fmt::format("row {} ({})", moment.row + 1, time_text(moment.time));
  };
  return fmt::format(
      "Too many of the logged images{} are unlike the labelled ones, so the guarantee may not hold "
      "for them. The change began at about {}, and was clear by {}. Look for a new scanner, stain, "
      "site or population from then on. Remove the cause, or fit on labelled images like the new "
      "ones, and then start a new log.",
      shift.label.empty() ? "" : " that were predicted as " + shift.label, place(shift.began),
      place(shift.noticed));
}

}  // namespace coverset
