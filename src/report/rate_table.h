#pragma once

#include <initializer_list>
#include <string_view>

#include "coverset/evaluation.h"
#include "report/markup.h"

namespace coverset::report {

/// A table of shares, each above its interval, so that it fits a narrow page.
class RateTable {
 public:
  explicit RateTable(std::span<const std::string_view> headings);
  RateTable(std::initializer_list<std::string_view> headings) : RateTable(std::span(headings)) {}

  /// Starts a row, to which the others add cells.
  RateTable& row(std::string_view name, std::string_view count);
  RateTable& rate(const Rate& rate);
  /// For a figure that is not a percentage.
  RateTable& number(const Rate& number);
  RateTable& text(std::string_view text);
  /// In place of the row's other cells.
  RateTable& remark(std::string_view text);

  Markup html() const;

 private:
  std::size_t columns_;
  Markup rows_;
};

}  // namespace coverset::report
