#include "report/xy_plot.h"

#include <algorithm>
#include <cmath>

namespace coverset::report {
namespace {

using Kind = Series::Kind;

// The plotting area, in a view of 380 x 250.
constexpr double left = 54;
constexpr double right = 362;
constexpr double top = 10;
constexpr double bottom = 208;

class Scale {
 public:
  Scale(const Axis& axis, std::vector<double> values, double start, double end)
      : axis_(axis), start_(start), end_(end) {
    if (!axis.names.empty()) {
      from_ = -0.4;
      to_ = static_cast<double>(axis.names.size()) - 0.6;
      step_ = std::ceil(static_cast<double>(axis.names.size()) / 8);
      return;
    }
    for (const auto& value : {axis.from, axis.to, axis.mark}) {
      if (value) values.push_back(*value);
    }
    const auto [low, high] = std::ranges::minmax(values);
    const double rough = std::max((high - low) / 6, 0.01);
    const double power = std::pow(10, std::floor(std::log10(rough) + 1e-9));
    for (const double factor : {10, 5, 2, 1}) {
      if (factor * power >= rough - 1e-9) step_ = factor * power;
    }
    from_ = std::floor(low / step_ + 1e-9) * step_;
    to_ = std::max(std::ceil(high / step_ - 1e-9) * step_, from_ + step_);
  }

  double operator()(double value) const {
    return start_ + (value - from_) / (to_ - from_) * (end_ - start_);
  }

  std::vector<std::pair<double, std::string>> ticks() const {
    std::vector<std::pair<double, std::string>> all;
    for (auto k = static_cast<int>(std::ceil(from_ / step_ - 1e-9)); k * step_ <= to_ + 1e-9; ++k) {
      const double value = k * step_;
      const std::string number = axis_.percent ? percent(value, 0) : fmt::format("{:g}", value);
      all.emplace_back((*this)(value),
                       axis_.names.empty() ? number : axis_.names[static_cast<std::size_t>(value)]);
    }
    return all;
  }

 private:
  const Axis& axis_;
  double start_;
  double end_;
  double from_ = 0;
  double to_ = 1;
  double step_ = 1;
};

std::string_view colour_of(const Series& series) {
  return series.kind == Kind::dashes ? "#333" : colours[series.style % colours.size()];
}

Markup mark(const Series& series, double x, double y, double radius) {
  constexpr auto shapes = std::to_array<std::string_view>(
      {"M-1 0a1 1 0 1 0 2 0a1 1 0 1 0-2 0", "M-.9-.9h1.8v1.8h-1.8z", "M0-1.2l1.15 2h-2.3z",
       "M0-1.3L1.1 0 0 1.3-1.1 0z", "M0 1.2l1.15-2h-2.3z"});
  return markup(
      R"svg(<path transform="translate({:.1f} {:.1f}) scale({:.1f})" d="{}" fill="{}" opacity=".85"/>)svg",
      x, y, radius, shapes[series.style % shapes.size()], colour_of(series));
}

Markup stroke(const Series& series, const std::string& points) {
  return markup(R"(<polyline points="{}" fill="none" stroke="{}" stroke-width="{}"{}/>)", points,
                colour_of(series), series.kind == Kind::line ? 2 : 1.2,
                Markup{series.kind == Kind::dashes ? R"( stroke-dasharray="4 3")" : ""});
}

/// Bars stand side by side: this is number `place` of `count`.
Markup bars(const Series& series, const Scale& x, const Scale& y, std::size_t place,
            std::size_t count) {
  Markup all;
  const double slot = 0.86 * (right - left) / static_cast<double>(series.points.size());
  const double width = slot / static_cast<double>(count);
  for (const Point& point : series.points) {
    all += markup(R"(<rect x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{:.1f}" fill="{}"/>)",
                  x(point.x) - slot / 2 + width * static_cast<double>(place), y(point.y), width,
                  y(0) - y(point.y), colour_of(series));
  }
  return all;
}

Markup line_and_marks(const Series& series, const Scale& x, const Scale& y) {
  std::string line;
  std::string above;
  std::string below;
  Markup marks;
  for (const auto& [across, up, low, high, radius] : series.points) {
    line += fmt::format("{:.1f},{:.1f} ", x(across), y(up));
    if (series.kind == Kind::marks || series.kind == Kind::marked_line)
      marks += mark(series, x(across), y(up), radius);
    if (high <= low) continue;
    above += fmt::format("{:.1f},{:.1f} ", x(across), y(high));
    below.insert(0, fmt::format("{:.1f},{:.1f} ", x(across), y(low)));
  }
  const Markup band = above.empty() ? Markup()
                                    : markup(R"(<polygon points="{}" fill="{}" opacity=".18"/>)",
                                             above + below, colour_of(series));
  return band + (series.kind == Kind::marks ? Markup() : stroke(series, line)) + marks;
}

Markup frame(const Axis& across, const Axis& up, const Scale& x, const Scale& y) {
  Markup all;
  for (const auto& [place, text] : y.ticks()) {
    all += markup(
        R"(<path d="M{} {:.1f}H{}" stroke="#e4e4e4"/><text x="{}" y="{:.1f}" text-anchor="end">{}</text>)",
        left, place, right, left - 6, place + 4, text);
  }
  for (const auto& [place, text] : x.ticks()) {
    all += markup(
        R"(<path d="M{0:.1f} {1}v4" stroke="#888"/><text x="{0:.1f}" y="{2}" text-anchor="middle">{3}</text>)",
        place, bottom, bottom + 19, text);
  }
  all += markup(R"(<path d="M{} {}H{}" stroke="#888"/>)", left, bottom, right);
  if (across.mark)
    all += markup(R"(<path d="M{:.1f} {}V{}" stroke="#333"/>)", x(*across.mark), top, bottom);
  return all +
         markup(
             R"svg(<text x="{}" y="246" text-anchor="middle">{}</text><text transform="translate(11 {}) rotate(-90)" text-anchor="middle">{}</text>)svg",
             (left + right) / 2, across.title, (top + bottom) / 2, up.title);
}

Markup keys_of(std::span<const Series> series) {
  Markup all;
  for (const Series& one : series) {
    if (one.name.empty()) continue;
    Markup sample = markup(R"(<rect width="12" height="12" fill="{}"/>)", colour_of(one));
    if (one.kind == Kind::line || one.kind == Kind::dashes) sample = stroke(one, "0,6 12,6");
    if (one.kind == Kind::marks || one.kind == Kind::marked_line) sample = mark(one, 6, 6, 5);
    all += markup("<span><svg>{}</svg>{}</span>", sample, short_name(one.name));
  }
  return markup("<div class=\"legend\">{}</div>\n", all);
}

}  // namespace

Markup xy_plot(const Axis& across, const Axis& up, std::vector<Series> series) {
  std::vector<double> xs;
  std::vector<double> ys;
  for (Series& one : series) {
    std::erase_if(one.points, [](const Point& point) { return !std::isfinite(point.x + point.y); });
    for (Point& point : one.points) {
      xs.push_back(point.x);
      ys.push_back(point.y);
      if (point.high > point.low) {
        ys.insert(ys.end(), {point.low, point.high});
      } else {
        point.low = point.high = 0;
      }
    }
  }
  std::erase_if(series, [](const Series& one) { return one.points.empty(); });
  if (series.empty()) return {};
  const Scale x(across, xs, left, right);
  const Scale y(up, ys, bottom, top);
  Markup drawing = frame(across, up, x, y);
  const auto with_bars =
      static_cast<std::size_t>(std::ranges::count(series, Kind::bars, &Series::kind));
  for (std::size_t place = 0; const Series& one : series)
    drawing +=
        one.kind == Kind::bars ? bars(one, x, y, place++, with_bars) : line_and_marks(one, x, y);
  return markup(
      R"(<svg class="plot" viewBox="0 0 380 250" role="img" aria-label="{} against {}">{}</svg>{})",
      up.title, across.title, drawing, keys_of(series));
}

}  // namespace coverset::report
