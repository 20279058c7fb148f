#include "report/row_plots.h"

#include <algorithm>
#include <cmath>

namespace coverset::report {
namespace {

Markup row(std::string_view name, const Markup& drawing, const Markup& detail) {
  return markup("<div class=\"row\"><span>{}</span><svg>{}</svg><span>{}</span></div>\n",
                short_name(name), drawing, detail);
}

Markup axis(double from, double step) {
  Markup ticks;
  for (int k = 0; 1 - k * step > from - 1e-9; ++k) {
    ticks += markup(R"(<text x="{:.1f}%" y="14" text-anchor="middle">{}</text>)",
                    100 * (1 - k * step / (1 - from)), percent(std::max(1 - k * step, 0.0), 0));
  }
  return markup("<div class=\"row axis\"><span></span><svg>{}</svg><span></span></div>\n", ticks);
}

}  // namespace

Markup coverage_plot(std::vector<CoverageRow> rows) {
  if (rows.empty()) return {};
  Markup note;
  if (rows.size() > most_rows) {
    note = paragraph(
        fmt::format("These are the {} lowest of {}.", most_rows, count_text(rows.size())));
    std::ranges::stable_sort(
        rows, {}, [](const CoverageRow& x) { return std::pair(!x.falls_short, x.interval.high); });
    rows.resize(most_rows);
  }
  double lowest = 0.8;
  for (const CoverageRow& one : rows)
    lowest = std::min({lowest, one.interval.low, one.target - 0.01});
  const double step = lowest >= 0.8 ? 0.05 : lowest >= 0.5 ? 0.1 : 0.25;
  const double from = std::max(std::floor(lowest / step + 1e-9) * step, 0.0);
  const auto x = [&](double share) {
    return 100 * (std::clamp(share, from, 1.0) - from) / (1 - from);
  };

  Markup plot = axis(from, step);
  for (const auto& [name, coverage, interval, target, detail, falls_short] : rows) {
    const Markup drawing = markup(
        R"(<rect y="9.5" width="100%" height="1" fill="#ddd"/><rect x="{0:.1f}%" width="1.5" height="20" fill="#333"/>)"
        R"(<rect x="{1:.1f}%" y="8" width="{2:.1f}%" height="4" fill="{4}" opacity=".55"/><circle cx="{3:.1f}%" cy="10" r="4.5" fill="{4}"/>)",
        x(target), x(interval.low), x(interval.high) - x(interval.low), x(coverage),
        falls_short ? vermilion : blue);
    plot += row(name, drawing,
                markup("{}{} {}", Markup{falls_short ? "<span class=\"short\">short</span> " : ""},
                       percent(coverage), detail));
  }
  return plot + note;
}

Markup shares_plot(std::span<const SharesRow> rows, std::span<const Key> keys) {
  if (rows.empty()) return {};
  Markup plot = (keys.size() > 1 ? legend(keys) : Markup()) + axis(0, 0.25);
  for (const auto& [name, shares, detail] : rows.first(std::min(rows.size(), most_rows))) {
    Markup bars;
    double left = 0;
    for (std::size_t k = 0; k < keys.size(); left += shares[k++]) {
      if (shares[k] <= 0) continue;
      bars += markup(R"(<rect x="{:.2f}%" y="2" width="{:.2f}%" height="16" fill="{}"/>)",
                     100 * left, 100 * shares[k], keys[k].colour);
    }
    plot += row(name, bars, markup("{}", detail));
  }
  if (rows.size() > most_rows)
    plot +=
        paragraph(fmt::format("These are the first {} of {}.", most_rows, count_text(rows.size())));
  return plot;
}

Markup heat_map(std::span<const std::string> names, const Matrix<double>& shares) {
  Markup head;
  Markup body;
  for (std::size_t r = 0; r < names.size(); ++r) {
    head += markup("<th>{}</th>", r + 1);
    Markup cells;
    for (const double share : shares.row(r)) {
      if (!(share >= 0.005)) {
        cells += markup("<td style=\"background:#f6f6f6\"></td>");
        continue;
      }
      cells += markup("<td style=\"background:rgba(0,84,140,{:.2f});color:{}\">{:.0f}</td>",
                      0.08 + 0.92 * share, share > 0.65 ? "#fff" : "#000", 100 * share);
    }
    body +=
        markup("<tr><td class=\"text\">{}. {}</td>{}</tr>\n", r + 1, short_name(names[r]), cells);
  }
  return markup(
      "<div class=\"scroll\"><table class=\"heat\"><tr><th></th>{}</tr>\n{}</table></div>\n", head,
      body);
}

}  // namespace coverset::report
