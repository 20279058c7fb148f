#include "report/rate_table.h"

#include <algorithm>

namespace coverset::report {

RateTable::RateTable(std::span<const std::string_view> headings) : columns_(headings.size()) {
  for (const std::string_view heading : headings)
    rows_ += markup("<th{}>{}</th>", Markup{rows_.text.empty() ? " class=\"text\"" : ""},
                    short_name(heading));
}

RateTable& RateTable::row(std::string_view name, std::string_view count) {
  rows_ += markup("</tr>\n<tr><td class=\"text\">{}</td>", short_name(name));
  return text(count);
}

RateTable& RateTable::rate(const Rate& rate) {
  if (std::isnan(rate.value)) return text("–");
  // Only a rate of exactly 1 may show as 100%.
  rows_ += markup("<td>{}<small>{:.0f}–{:.0f}</small></td>",
                  percent(rate.value < 1 ? std::min(rate.value, 0.999) : 1),
                  std::abs(std::floor(100 * rate.interval.low + 1e-6)),
                  std::abs(std::ceil(100 * rate.interval.high - 1e-6)));
  return *this;
}

RateTable& RateTable::number(const Rate& number) {
  if (std::isnan(number.value)) return text("–");
  rows_ += markup("<td>{:.2f}<small>{:.2f}–{:.2f}</small></td>", number.value,
                  std::floor(100 * number.interval.low) / 100,
                  std::ceil(100 * number.interval.high) / 100);
  return *this;
}

RateTable& RateTable::text(std::string_view text) {
  rows_ += markup("<td>{}</td>", text);
  return *this;
}

RateTable& RateTable::remark(std::string_view text) {
  rows_ += markup(R"(<td class="text" colspan="{}">{}</td>)", columns_ - 2, text);
  return *this;
}

Markup RateTable::html() const {
  return markup("<div class=\"scroll\"><table class=\"rates\"><tr>{}</tr></table></div>\n", rows_);
}

}  // namespace coverset::report
