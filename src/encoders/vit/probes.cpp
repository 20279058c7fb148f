// Overlapping blobs under clouds of noise: the "dead leaves" model, which has the edges and the
// spectrum of photographs (Lee, Mumford and Huang, 2001).
#include "encoders/vit/probes.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <random>

namespace coverset::vit {
namespace {

struct Style {
  int blobs;
  double radius;    ///< The largest, as a share of the side.
  double softness;  ///< Of a blob's edge, as a share of its radius.
  double contrast;
  double clouds;
  double persistence;  ///< Of the clouds, from one octave to the next finer.
  bool is_grey;
};

constexpr std::array<Style, probe_styles> styles{{{900, 0.08, 0.3, 0.6, 0.15, 0.9, false},
                                                  {12, 0.5, 0.6, 0.9, 0.10, 0.6, true},
                                                  {25, 0.15, 0.2, 0.5, 0.02, 0.7, false},
                                                  {2, 0.4, 0.7, 0.5, 0.08, 0.8, false},
                                                  {200, 0.3, 0.02, 1.0, 0.10, 0.8, false},
                                                  {60, 0.3, 0.1, 0.7, 0.15, 0.8, true},
                                                  {0, 0, 1, 0, 0.02, 0.8, false},
                                                  {2500, 0.03, 0.5, 0.7, 0.20, 0.7, false}}};

using Colour = std::array<double, 3>;

class Canvas {
 public:
  Canvas(std::uint32_t seed, Size size, const Style& style)
      : random_(seed), size_(size), style_(style), ground_(colour()) {
    pixels_.assign(size.width * size.height, ground_);
    for (int blob = 0; blob < style.blobs; ++blob) add_blob();
    double strength = style.clouds;
    for (std::size_t cells = 2; cells <= size.width; cells *= 2, strength *= style.persistence)
      add_clouds(cells, strength);
  }

  const std::vector<Colour>& pixels() const { return pixels_; }

 private:
  /// The standard leaves its distributions to each library.
  double uniform() { return static_cast<double>(random_()) * 0x1p-32; }

  Colour colour() {
    const double grey = uniform();
    Colour result{grey, grey, grey};
    for (double& channel : result) channel += style_.is_grey ? 0 : (uniform() - grey) * 0.4;
    return result;
  }

  /// Calls paint(pixel, x, y), where both run from 0 to 1.
  template <class Paint>
  void for_rows(double top, double bottom, const Paint& paint) {
    for (std::size_t row = 0; row < size_.height; ++row) {
      const double y = static_cast<double>(row) / static_cast<double>(size_.height);
      for (std::size_t column = 0; y >= top && y <= bottom && column < size_.width; ++column) {
        paint(pixels_[row * size_.width + column],
              static_cast<double>(column) / static_cast<double>(size_.width), y);
      }
    }
  }

  void add_blob() {
    const Colour own = colour();
    const std::array draws{uniform(), uniform(), uniform(), uniform(), uniform()};
    const double wide = style_.radius * (0.2 + 0.8 * draws[2]);
    const double high = style_.radius * (0.2 + 0.8 * draws[3]);
    for_rows(draws[1] - high, draws[1] + high, [&](Colour& pixel, double x, double y) {
      const double down = (y - draws[1]) / high;
      const double across = (x - draws[0]) / wide + (2 * draws[4] - 1) * down;
      const double inside = 1 - across * across - down * down;
      if (inside <= 0) return;
      const double cover = std::min(inside / style_.softness, 1.0);
      for (std::size_t c = 0; c < 3; ++c)
        pixel[c] += cover * (ground_[c] + style_.contrast * (own[c] - ground_[c]) - pixel[c]);
    });
  }

  void add_clouds(std::size_t cells, double strength) {
    std::vector<Colour> knots((cells + 1) * (cells + 1));
    for (Colour& knot : knots) knot = colour();
    for_rows(0, 1, [&](Colour& pixel, double x, double y) {
      double left = 0;
      double top = 0;
      const double across = std::modf(x * static_cast<double>(cells), &left);
      const double down = std::modf(y * static_cast<double>(cells), &top);
      const Colour* const above =
          &knots[static_cast<std::size_t>(top) * (cells + 1) + static_cast<std::size_t>(left)];
      const Colour* const below = above + cells + 1;
      for (std::size_t c = 0; c < 3; ++c) {
        const double value = std::lerp(std::lerp(above[0][c], above[1][c], across),
                                       std::lerp(below[0][c], below[1][c], across), down);
        pixel[c] += strength * (2 * value - 1);
      }
    });
  }

  std::mt19937 random_;
  Size size_;
  Style style_;
  Colour ground_;
  std::vector<Colour> pixels_;
};

}  // namespace

Picture probe_picture(std::uint32_t index, Size size) {
  const Canvas canvas(index, size, styles[index % styles.size()]);
  Picture picture{size, {}};
  for (const Colour& pixel : canvas.pixels()) {
    for (const double level : pixel) {
      picture.pixels.push_back(
          static_cast<std::uint8_t>(std::round(255 * std::clamp(level, 0.0, 1.0))));
    }
  }
  return picture;
}

}  // namespace coverset::vit
