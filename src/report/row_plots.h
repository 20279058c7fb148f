#pragma once

#include <span>
#include <string>
#include <vector>

#include "coverset/evaluation.h"
#include "report/page.h"

// Plots with a row for each name. Names are HTML beside the SVG, so they wrap in any language and
// at any width, and never overlap.
namespace coverset::report {

/// More rows than this are not read.
inline constexpr std::size_t most_rows = 120;

struct CoverageRow {
  std::string name;
  double coverage = 0;
  Interval interval;
  double target = 0;
  std::string detail;
  bool falls_short = false;
};

/// Of too many rows, it keeps the lowest and says so.
Markup coverage_plot(std::vector<CoverageRow> rows);

struct SharesRow {
  std::string name;
  std::vector<double> shares;  ///< One for each key.
  std::string detail;
};

/// Stacked bars. Of too many rows, it keeps the first and says so.
Markup shares_plot(std::span<const SharesRow> rows, std::span<const Key> keys);

/// Shares from 0 to 1. The columns are the rows' names again, so they are only numbered.
Markup heat_map(std::span<const std::string> names, const Matrix<double>& shares);

}  // namespace coverset::report
