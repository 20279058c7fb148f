#include "monitor/shift_bets.h"

#include <algorithm>
#include <cmath>

namespace coverset {
namespace {

/// For a shift that about doubles the weight, and for a larger one.
constexpr std::array stakes{1.5, 4.0};
/// A shift is as likely to be there from the first row as to begin later.
constexpr double opening_wealth = 0.5;
/// Half of the rest is brought in over this many rows, and it never runs out.
constexpr double patience = 1000;
constexpr double most_wealth = 1e12;
/// The labels share the rest of the level.
constexpr double overall_share = 0.8;

double brought_in(std::size_t turn) {
  const double later = patience + static_cast<double>(turn);
  return (1 - opening_wealth) * patience / (later * (later + 1));
}

}  // namespace

void Gambler::bet(std::size_t turn, double weight, double expected, double boldness, Moment moment,
                  double idle_cost) {
  if (next_turn_ == 0) wealth_.fill(opening_wealth);
  const auto idle = static_cast<double>(turn - std::exchange(next_turn_, turn + 1));
  double kept = 1;
  double gain = 1;
  for (std::size_t k = 0; k < stakes.size(); ++k) {
    const double stake = boldness * stakes[k];
    if (idle > 0) {
      const double loss = stakes[k] * idle_cost;
      kept = std::pow(1 + loss, -idle);
      wealth_[k] = wealth_[k] * kept + brought_in(turn) * (1 - kept) / loss;
    }
    gain = (1 + stake * weight) / (1 + stake * (expected + idle_cost));
    wealth_[k] = std::min((wealth_[k] + brought_in(turn)) * gain, most_wealth);
  }
  // Page's cumulative sum for the last stake, whose latest zero estimates the change.
  winnings_ = std::max(winnings_ + std::log(kept), 0.0);
  if (winnings_ == 0) began_ = moment;
  winnings_ = std::max(winnings_ + std::log(gain), 0.0);
}

ShiftBets::ShiftBets(const Predictor& predictor)
    : summary_(predictor.summary()),
      strata_(predictor),
      by_label_(summary_.findings.empty() ? predictor.classes().size() : 0) {
  // N support rows leave N + 1 places for a new one, and the last has no weight.
  const double places = 1 + 1 / static_cast<double>(summary_.ranked_rows);
  for (std::size_t s = 0; s < strata_.count(); ++s) {
    const double groups = std::max(strata_[s].groups, 1.0);
    urns_.push_back({strata_[s].weight * groups, groups * places});
  }
}

double ShiftBets::add(const LoggedRow& row) {
  Urn& urn = urns_[strata_.of(row.best, row.source)];
  const double weight = unfamiliar_weight(row.familiarity, summary_.ranked_rows);
  // Expecting more than the urn does is safe, and a new mix of classes then seldom wins.
  const double expected = std::max(urn.weight / urn.rows, usual_weight);
  const double boldness = row.group.empty() ? 1 / strata_.rows_of_a_group() : 1;
  urn.weight += boldness * weight;
  urn.rows += boldness;

  const auto notice = [&](const Gambler& gambler, double share, const std::string& label) {
    const double evidence = share * gambler.wealth();
    if (!shift_ && evidence >= 1 / lasting_shift_level)
      shift_ = LastingShift{gambler.began(), row.moment, label};
    return evidence;
  };
  overall_.bet(turn_, weight, expected, boldness, row.moment);
  double evidence = notice(overall_, overall_share, {});
  if (!by_label_.empty()) {
    Gambler& own = by_label_[row.best];
    own.bet(turn_, weight, expected, boldness, row.moment, stray_weight);
    const double share = (1 - overall_share) / static_cast<double>(by_label_.size());
    evidence = std::max(evidence, notice(own, share, summary_.labels()[row.best]));
  }
  ++turn_;
  return evidence;
}

}  // namespace coverset
