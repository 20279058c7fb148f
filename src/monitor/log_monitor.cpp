#include <fmt/chrono.h>

#include <algorithm>
#include <unordered_set>

#include "base/beta.h"
#include "base/text.h"
#include "coverset/monitoring.h"
#include "data/findings.h"
#include "monitor/shift_bets.h"
#include "monitor/shortfall.h"
#include "monitor/tally.h"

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

/// Sites may number their patients alike.
std::string patient_of(const LoggedRow& row) {
  return row.group.empty() ? "" : folded(row.source) + '\n' + group_key(row.group);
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
        classes(summary.named_classes()),
        bets(predictor),
        predicted(predictor.classes().size()),
        by_class(summary.classes.size()),
        by_ranked_class(by_class) {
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

  Predictor predictor;
  const Summary& summary;
  NameIndex classes;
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

  std::unordered_set<std::uint64_t> labelled;
  Tally overall;
  std::vector<Tally> by_class;
  std::vector<Tally> by_ranked_class;
  struct Source {
    Tally overall;
    std::map<std::size_t, Tally> by_ranked_class;
  };
  std::map<std::string, Source> by_source;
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

  std::optional<LoggedRow>& chosen = state.chosen;
  if (chosen && !row.group.empty() && row.group == chosen->group && row.source == chosen->source &&
      row.moment.time == chosen->moment.time) {
    if (row.key < chosen->key) chosen = row;
    return;
  }
  state.count_chosen();
  if (row.group.empty() || state.groups.insert(std::hash<std::string>()(patient_of(row))).second)
    chosen = row;
}

void LogMonitor::add_label(const LoggedRow& row, const std::string& origin) {
  State& state = *state_;
  const Summary& summary = state.summary;
  if (row.in_support || !state.labelled.insert(row.key).second) return;
  const bool has_findings = !summary.findings.empty();
  const auto own_class = state.classes.find(row.label);
  const std::string unknown(has_findings ? unknown_finding(row.label, state.classes)
                            : own_class  ? std::string_view()
                                         : row.label);
  if (!unknown.empty()) return state.result.unknown.add(unknown, !row.reviewed);
  std::vector<std::size_t> classes;
  if (has_findings) {
    const Matrix<float> marks =
        marks_of({.origin = origin}, {.labels = {row.label}, .ids = {row.id}}, summary.findings);
    for (std::size_t k = 0; k < marks.cols(); ++k) {
      if (marks(0, k) == mark::present) classes.push_back(k);
    }
  } else if (own_class) {
    classes.push_back(*own_class);
  }

  const std::string patient = patient_of(row);
  const auto count = [&](Tally& tally, bool hit) { tally.add(patient, hit, row.set.size()); };
  bool covered = true;
  std::map<std::size_t, bool> covered_as_ranked;
  for (const std::size_t c : classes) {
    const bool is_held = std::ranges::count(row.set, summary.outcomes.of(c)) > 0;
    count(state.by_class[c], is_held);
    covered &= is_held;
    covered_as_ranked.try_emplace(summary.outcomes.ranked_as(c), true).first->second &= is_held;
  }
  const auto source = fitted_of(state.predictor).sources.find(row.source);
  State::Source* const at = source ? &state.by_source[summary.sources[*source].name] : nullptr;
  for (const auto [c, is_held] : covered_as_ranked) {
    count(state.by_ranked_class[c], is_held);
    if (at != nullptr) count(at->by_ranked_class[c], is_held);
  }
  count(state.overall, covered);
  if (at != nullptr) count(at->overall, covered);
  ++state.period_of(row).labelled;
  state.period_of(row).covered += covered ? 1 : 0;
}

Monitoring LogMonitor::finish(std::vector<double> alpha) {
  State& state = *state_;
  state.count_chosen();
  state.bet_on_waiting();
  Monitoring result = std::move(state.result);
  result.counted = state.bets.rows();
  if (result.counted > 0) result.evidence = result.total().evidence;
  result.shift = state.bets.shift() ? state.bets.shift() : state.mostly_flagged;
  if (const auto& calibrated = state.summary.acceptance; calibrated && !state.keys.empty())
    result.mix = lasting_mix(state.summary, *calibrated, state.predicted);

  result.coverage = state.overall.coverage();
  RankedCoverage measured{result.coverage, {}, {}};
  for (const Tally& tally : state.by_class) result.by_class.push_back(tally.coverage());
  for (const Tally& tally : state.by_ranked_class) measured.by_class.push_back(tally.coverage());
  for (const auto& [name, source] : state.by_source) {
    measured.by_source.push_back({name, source.overall.coverage(), {}});
    for (const auto& [c, tally] : source.by_ranked_class)
      measured.by_source.back().by_class[c] = tally.coverage();
  }
  result.shortfalls =
      find_lasting_shortfalls(measured, state.summary, alpha, lasting_shortfall_level);
  result.alpha = std::move(alpha);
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
