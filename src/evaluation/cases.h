#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "coverset/evaluation.h"
#include "monitor/share_sums.h"

// What became of each labelled row, kept so that any subset of them can be measured.
namespace coverset {

struct FindingCase {
  std::int8_t mark;  ///< As in data/findings.h.
  bool is_kept;
  bool is_called_present;
};

/// Many rows are the same case.
struct Case {
  std::int32_t own_class;
  std::int32_t truth;  ///< Its outcome. With findings, 0 if it has any and else `no_finding`.
  std::int32_t decision;
  std::int32_t size;
  bool is_covered;
  bool is_best_right;
  bool ruled_all_out;
  std::vector<FindingCase> findings = {};

  bool is_reviewed() const { return decision == Prediction::review; }
  bool is_answered() const { return !is_reviewed(); }
  bool is_wrong() const { return is_answered() && decision != truth; }
};

using RowNumbers = std::vector<std::uint32_t>;

class Cases {
 public:
  /// The arguments must outlive it.
  Cases(const Summary& summary, const SetRule& rule) : summary_(summary), rule_(rule) {}

  /// `marks` are the row's findings, if it has those in place of a class.
  void add(std::string_view group, const Prediction& prediction, std::size_t row,
           std::int32_t own_class, std::span<const float> marks);

  std::size_t size() const { return kind_of_row.size(); }
  /// Every row, with those of each group together.
  RowNumbers by_group() const;

  std::vector<Case> kinds;
  RowNumbers kind_of_row;
  RowNumbers group_of_row;

 private:
  std::uint32_t number_of(std::string_view group);

  const Summary& summary_;
  const SetRule& rule_;
  std::unordered_map<std::string, std::uint32_t> kind_numbers_;
  std::unordered_map<std::string, std::uint32_t> group_numbers_;
  std::uint32_t groups_ = 0;
  std::string last_group_;
  LabelSet set_;
};

/// Some of the rows. Groups that have the same cases are counted together.
class Sample {
 public:
  /// The rows of a group must be together. The cases must outlive it.
  Sample(const Cases& cases, std::span<const std::uint32_t> rows);

  /// Calls visit(case, count) for each case, where count(key, hits) counts it in one of the sums.
  template <class Visit>
  std::vector<ShareSums> sums(std::size_t keys, const Visit& visit) const {
    std::vector<ShareSums> all(keys);
    std::vector<std::pair<double, double>> in_group(keys);
    std::vector<std::size_t> counted;
    for (const auto& [cells, groups] : profiles_) {
      for (const Cell& cell : cells) {
        visit(*cell.kind, [&](std::size_t key, double hits) {
          if (in_group[key].first == 0) counted.push_back(key);
          in_group[key].first += cell.rows;
          in_group[key].second += cell.rows * hits;
        });
      }
      for (const std::size_t key : counted) {
        all[key].add(in_group[key].first, in_group[key].second, groups);
        in_group[key] = {};
      }
      counted.clear();
    }
    return all;
  }

  /// Of the cases that pass `among`.
  template <class Among, class Hits>
  ShareSums sum(const Among& among, const Hits& hits) const {
    return sums(1, [&](const Case& one, const auto& count) {
      if (std::invoke(among, one)) count(0, std::invoke(hits, one));
    })[0];
  }

  /// Calls visit(case, rows), perhaps several times for a case.
  template <class Visit>
  void for_each(const Visit& visit) const {
    for (const auto& [cells, groups] : profiles_) {
      for (const Cell& cell : cells) visit(*cell.kind, cell.rows * groups);
    }
  }

  /// Of the answers, the wrong ones, for one random row of each group.
  Rate error_by_group() const;

 private:
  struct Cell {
    const Case* kind;
    double rows;
  };
  std::vector<std::pair<std::vector<Cell>, double>> profiles_;
};

inline bool any_case(const Case& /*one*/) { return true; }

}  // namespace coverset
