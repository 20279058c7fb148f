#pragma once

#include <optional>
#include <string>
#include <vector>

#include "report/page.h"

namespace coverset::report {

struct Point {
  double x = 0;
  double y = 0;
  double low = 0;  ///< An interval for y, unless both are 0.
  double high = 0;
  double radius = 4;
};

struct Series {
  enum class Kind { line, dashes, marks, marked_line, bars };
  std::string name;  ///< Empty for none in the legend.
  Kind kind = Kind::line;
  std::size_t style = 0;  ///< Picks a colour and a shape, so that neither is needed alone.
  std::vector<Point> points = {};
};

struct Axis {
  std::string title;
  bool percent = false;
  std::optional<double> from = {};  ///< It reaches at least these.
  std::optional<double> to = {};
  /// If there are any, places are their indices.
  std::vector<std::string> names = {};
  std::optional<double> mark = {};  ///< A line across the plot.
};

/// Points that are not finite are left out. Nothing if none is left.
Markup xy_plot(const Axis& x, const Axis& y, std::vector<Series> series);

}  // namespace coverset::report
