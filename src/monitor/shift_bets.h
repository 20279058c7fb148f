#pragma once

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
  /// `turn` counts all rows. It lost `idle_cost` on each that it was not shown.
  void bet(std::size_t turn, double weight, double expected, double boldness, Moment moment,
           double idle_cost = 0);

  double wealth() const { return (wealth_[0] + wealth_[1]) / 2; }
  /// Where its present run of winnings began.
  Moment began() const { return began_; }

 private:
  std::array<double, 2> wealth_{};
  std::size_t next_turn_ = 0;
  double winnings_ = 0;  // As a logarithm.
  Moment began_;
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

  const Summary& summary_;
  Strata strata_;
  std::vector<Urn> urns_;
  Gambler overall_;
  std::vector<Gambler> by_label_;
  std::size_t turn_ = 0;
  std::optional<LastingShift> shift_;
};

}  // namespace coverset
