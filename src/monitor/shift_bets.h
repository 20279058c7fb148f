#pragma once

#include <algorithm>
#include <array>
#include <vector>

#include "coverset/monitoring.h"
#include "monitor/strata.h"

// The test for shift over time. docs/internals/methods.md has the proof.
namespace coverset {

/// Bets on each row that its weight is above the expected one. Without a shift its wealth is a
/// supermartingale that starts at 1, and so reaches 1 / level with at most that chance.
class Gambler {
 public:
  struct Bet {
    std::array<double, 2> stakes;  ///< It divides its wealth between them.
    double weight;
    double expected;
    double idle_loss = 0;  ///< What each row that it was not shown cost it, for a stake of 1.
    double boldness = 1;   ///< Scales the stakes.
    double power = 1;      ///< Tempers the gain.
  };

  /// `turn` counts all rows.
  void bet(std::size_t turn, const Bet& bet, Moment moment);

  double wealth() const { return (purses_[0].wealth + purses_[1].wealth) / 2; }
  /// Where the present run of winnings began, of the stake that has won most.
  Moment began() const { return std::ranges::max(purses_, {}, &Purse::wealth).began; }

 private:
  struct Purse {
    double wealth = 0;
    double winnings = 0;  // As a logarithm.
    Moment began;
  };
  std::array<Purse, 2> purses_{};
  std::size_t next_turn_ = 0;
};

class ShiftBets {
 public:
  /// The predictor must outlive it.
  explicit ShiftBets(const Predictor& predictor);

  /// Takes one row of a group that it has not seen, and gives the evidence for a shift.
  double add(const LoggedRow& row);

  std::size_t rows() const { return turn_; }
  const std::optional<LastingShift>& shift() const { return shift_; }

 private:
  /// The ranks of a stratum's support rows and of its new rows so far are a Polya urn.
  struct Urn {
    double weight;
    double rows;
  };

  void bet_on_lowest_ranks(const LoggedRow& row, const Stratum& stratum, double boldness);

  const Summary& summary_;
  Strata strata_;
  std::vector<Urn> urns_;
  double lowest_level_ = 0;  // A familiarity up to this has one of the lowest ranks.
  Urn lowest_urn_{};
  double recent_weight_ = usual_weight;  // A moving mean of the latest rows' strata's.
  Gambler overall_;
  Gambler lowest_;
  std::vector<Gambler> by_label_;
  std::size_t turn_ = 0;
  std::optional<LastingShift> shift_;
};

}  // namespace coverset
