#include "report/slide_map.h"

#include <algorithm>
#include <cmath>

#include "base/vectors.h"
#include "report/set_figures.h"

namespace coverset::report {
namespace {

using Answer = SlideTiles::Answer;

/// It bounds the file's size. A cell of several tiles shows what most of them are.
constexpr std::int64_t most_cells_a_side = 120;

struct Grid {
  explicit Grid(const SlideTiles& slide) {
    const auto [least_x, most_x] = std::ranges::minmax(slide.tiles, {}, &Answer::x);
    const auto [least_y, most_y] = std::ranges::minmax(slide.tiles, {}, &Answer::y);
    left = least_x.x;
    top = least_y.y;
    side = std::max(slide.side, 1);
    tiles_a_cell =
        std::max(most_x.x - left + side / 2, most_y.y - top + side / 2) / side / most_cells_a_side +
        1;
    columns = place(most_x.x - left) + 1;
    rows = place(most_y.y - top) + 1;
  }

  /// To the nearest tile, since CLAM starts a new lattice for each piece of tissue.
  std::size_t place(std::int64_t offset) const {
    return static_cast<std::size_t>((offset + side / 2) / side / tiles_a_cell);
  }

  std::int64_t left;
  std::int64_t top;
  std::int64_t side;
  std::int64_t tiles_a_cell;
  std::size_t columns;
  std::size_t rows;
};

template <class KeyOf>
Markup map_of(const SlideTiles& slide, const Grid& grid, std::span<const Key> keys,
              const KeyOf& key_of) {
  Matrix<std::uint32_t> votes(grid.rows * grid.columns, keys.size() + 1);  // The first is no tile.
  for (const Answer& tile : slide.tiles)
    ++votes(grid.place(tile.y - grid.top) * grid.columns + grid.place(tile.x - grid.left),
            key_of(tile) + 1);
  std::vector<std::string> paths(votes.cols());
  for (std::size_t y = 0; y < grid.rows; ++y) {
    const auto winner = [&](std::size_t x) {
      return index_of_largest(votes.row(y * grid.columns + x));
    };
    for (std::size_t x = 0, end = 0; x < grid.columns; x = end) {
      while (end < grid.columns && winner(end) == winner(x)) ++end;
      paths[winner(x)] += fmt::format("M{} {}h{}", x, y, end - x);
    }
  }
  Markup drawing = markup(
      R"(<rect y="-.5" width="{}" height="{}" fill="#fff" stroke="#ccc" vector-effect="non-scaling-stroke"/>)",
      grid.columns, grid.rows);
  for (std::size_t k = 0; k < keys.size(); ++k) {
    if (!paths[k + 1].empty())
      drawing += markup(R"(<path d="{}" stroke="{}"/>)", paths[k + 1], keys[k].colour);
  }
  return markup(
             R"(<svg class="plot" style="max-height:26rem" viewBox="0 -.5 {} {}" shape-rendering="crispEdges" role="img" aria-label="a map of the slide">{}</svg>)",
             grid.columns, grid.rows, drawing) +
         legend(keys);
}

}  // namespace

Markup slide_maps(const SlideTiles& slide, const std::string& name,
                  std::span<const std::string> classes) {
  std::vector<std::int64_t> negated_counts(classes.size());
  for (const Answer& tile : slide.tiles) --negated_counts[tile.label];
  auto shown = order_by(negated_counts);
  std::erase_if(shown, [&](std::size_t c) { return negated_counts[c] == 0; });
  const bool others = shown.size() > colours.size();
  if (others) shown.resize(colours.size());
  std::ranges::sort(shown);
  std::vector<Key> labels;
  std::vector<std::size_t> key_of(classes.size(), shown.size());
  for (const std::size_t c : shown) {
    key_of[c] = labels.size();
    // With few enough classes, each keeps its colour from slide to slide.
    labels.push_back({classes[c], colours[classes.size() <= colours.size() ? c : labels.size()]});
  }
  if (others) labels.push_back({"any other", grey});

  const Grid grid(slide);
  const std::string cells =
      grid.tiles_a_cell == 1
          ? fmt::format("{} tiles.", count_text(slide.tiles.size()))
          : fmt::format("{0} tiles. Each square shows the commonest value among {1} × {1} tiles.",
                        count_text(slide.tiles.size()), grid.tiles_a_cell);
  return columns(
      figure(name + ": predicted label", cells + " The label alone has no guarantee.",
             map_of(slide, grid, labels, [&](const Answer& tile) { return key_of[tile.label]; })) +
      figure(name + ": set size", "The darker the blue, the more labels cannot be ruled out.",
             map_of(slide, grid, SizeBands(classes.size()).keys(),
                    [](const Answer& tile) { return tile.band; })));
}

Markup pull_maps(const TileMap& map, const std::string& name, std::span<const std::int32_t> set,
                 std::span<const std::string> labels) {
  constexpr std::size_t most_maps = 6;
  const std::array<Key, 5> keys{{{"strongly away", blue},
                                 {"away", "#9ecae1"},
                                 {"neither", "#e4e4e4"},
                                 {"towards", "#f6b98c"},
                                 {"strongly towards", vermilion}}};
  SlideTiles slide{map.tiles[0].slide, map.tiles[0].side};
  for (const Tile& tile : map.tiles) slide.tiles.push_back({tile.x, tile.y, 0, 0});
  const Grid grid(slide);
  Markup figures;
  for (const std::int32_t c : set.first(std::min(set.size(), most_maps))) {
    double squares = 1e-12;
    for (std::size_t i = 0; i < map.pulls.rows(); ++i) squares += map.pulls(i, c) * map.pulls(i, c);
    const double deviation = std::sqrt(squares / static_cast<double>(map.pulls.rows()));
    for (std::size_t i = 0; Answer& tile : slide.tiles)
      tile.band = static_cast<std::uint16_t>(
          std::clamp(std::round(1.5 * map.pulls(i++, c) / deviation), -2.0, 2.0) + 2);
    figures += figure(fmt::format("{}: pull towards {}", name, short_name(labels[c])),
                      fmt::format("{} tiles, each compared with the slide's mean.",
                                  count_text(slide.tiles.size())),
                      map_of(slide, grid, keys, [](const Answer& tile) { return tile.band; }));
  }
  return columns(figures);
}

}  // namespace coverset::report
