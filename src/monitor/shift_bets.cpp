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
/// The lowest ranks are this share of all, and at least the very lowest.
constexpr double lowest_share = 0.005;
/// The shares of foreign images on which their gambler bets.
constexpr std::array foreign_shares{0.05, 0.2};
/// Of the level. The labels share the rest.
constexpr double overall_share = 0.55;
constexpr double lowest_ranks_share = 0.25;

double brought_in(std::size_t turn) {
  const double later = patience + static_cast<double>(turn);
  return (1 - opening_wealth) * patience / (later * (later + 1));
}

}  // namespace

void Gambler::bet(std::size_t turn, const Bet& bet, Moment moment) {
  const bool is_first = next_turn_ == 0;
  const auto idle = static_cast<double>(turn - std::exchange(next_turn_, turn + 1));
  for (std::size_t k = 0; auto& [wealth, winnings, began] : purses_) {
    if (is_first) wealth = opening_wealth;
    const double loss = bet.stakes.at(k) * bet.idle_loss;
    const double stake = bet.stakes.at(k++) * bet.boldness;
    const double kept = idle > 0 ? std::pow(1 + loss, -idle) : 1;
    if (idle > 0) wealth = wealth * kept + brought_in(turn) * (1 - kept) / loss;
    const double log_gain = bet.power * std::log((1 + stake * bet.weight) /
                                                 (1 + stake * (bet.expected + bet.idle_loss)));
    wealth = std::min((wealth + brought_in(turn)) * std::exp(log_gain), most_wealth);
    // Page's cumulative sum, whose latest zero estimates the change.
    winnings = std::max(winnings + std::log(kept), 0.0);
    if (winnings == 0) began = moment;
    winnings = std::max(winnings + log_gain, 0.0);
  }
}

ShiftBets::ShiftBets(const Predictor& predictor)
    : summary_(predictor.summary()),
      strata_(predictor),
      by_label_(summary_.findings.empty() ? predictor.classes().size() : 0) {
  // N support rows leave N + 1 places for a new one, and the last has no weight.
  const auto rows = static_cast<double>(summary_.ranked_rows);
  for (std::size_t s = 0; s < strata_.count(); ++s) {
    const double groups = std::max(strata_[s].groups, 1.0);
    urns_.push_back({strata_[s].weight * groups, groups * (1 + 1 / rows)});
  }
  const double ranks = std::max(std::floor(lowest_share * (rows + 1)), 1.0);
  const double groups = std::max(strata_.whole().groups, 1.0);
  lowest_level_ = (ranks + 0.5) / (rows + 1);
  lowest_urn_ = {std::max(ranks * groups / rows, 1.0), groups + 1};
}

void ShiftBets::bet_on_lowest_ranks(const LoggedRow& row, const Stratum& stratum, double boldness) {
  // One stratum has too few of these ranks for an urn, so all share one. A mix of strata that has
  // more than its share of unfamiliar rows draws from it that much more. The row's own stratum
  // would not do, since foreign images tend to be predicted as the least familiar class.
  constexpr double recent_rows = 20;
  const double exposure = std::max(recent_weight_ / usual_weight, 1.0);
  recent_weight_ += (stratum.weight - recent_weight_) / recent_rows;
  Gambler::Bet bet{.stakes = {},
                   .weight = row.familiarity < lowest_level_ ? 1.0 : 0.0,
                   .expected = std::min(exposure * lowest_urn_.weight / lowest_urn_.rows, 1.0),
                   .power = boldness};
  // Each makes the gain the likelihood ratio of that many foreign images to none.
  std::ranges::transform(foreign_shares, bet.stakes.begin(),
                         [&](double share) { return share / (1 - share) / bet.expected; });
  lowest_.bet(turn_, bet, row.moment);
  lowest_urn_.weight += boldness * bet.weight;
  lowest_urn_.rows += boldness * exposure;
}

double ShiftBets::add(const LoggedRow& row) {
  const std::size_t stratum = strata_.of(row.best, row.source);
  Urn& urn = urns_[stratum];
  Gambler::Bet bet{
      .stakes = stakes,
      .weight = unfamiliar_weight(row.familiarity, summary_.ranked_rows),
      // Expecting more than the urn does is safe, and a new mix of classes then seldom wins.
      .expected = std::max(urn.weight / urn.rows, usual_weight),
      .boldness = row.group.empty() ? 1 / strata_.rows_of_a_group() : 1};
  urn.weight += bet.boldness * bet.weight;
  urn.rows += bet.boldness;

  const auto notice = [&](double evidence, const Gambler& gambler, const std::string& label) {
    if (!shift_ && evidence >= 1 / lasting_shift_level)
      shift_ = LastingShift{gambler.began(), row.moment, label};
    return evidence;
  };
  overall_.bet(turn_, bet, row.moment);
  bet_on_lowest_ranks(row, strata_[stratum], bet.boldness);
  const double of_all = overall_share * overall_.wealth();
  const double of_lowest = lowest_ranks_share * lowest_.wealth();
  double evidence = notice(of_all + of_lowest, of_all > of_lowest ? overall_ : lowest_, {});
  if (!by_label_.empty()) {
    Gambler& own = by_label_[row.best];
    bet.idle_loss = stray_weight;
    own.bet(turn_, bet, row.moment);
    const double share =
        (1 - overall_share - lowest_ranks_share) / static_cast<double>(by_label_.size());
    evidence = std::max(evidence, notice(share * own.wealth(), own, summary_.labels()[row.best]));
  }
  ++turn_;
  return evidence;
}

}  // namespace coverset
