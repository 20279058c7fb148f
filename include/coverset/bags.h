#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "coverset/dataset.h"
#include "coverset/options.h"

// One answer for a patient or a slide, whose rows are a bag.
namespace coverset {

/// The problem of a bag that has no rows.
inline constexpr std::string_view no_tissue = "no tissue was found on it";

/// What a bag has in a column in which its rows differ.
inline constexpr std::string_view several_values = "(several)";

struct BagReading {
  /// A bag must have one label, or grades or findings to combine. Otherwise its labels are joined.
  bool labelled = true;
  bool findings = false;  ///< They are, whatever these rows' labels show.
};

/// Sees each batch before it is pooled.
using BatchWatcher = std::function<void(const Rows&)>;

/// One row for each of the options' `per`, in the order in which they first occur, and with that
/// name as its id. The rows may come in any order, which changes no value. Memory grows with the
/// bags alone. A bag with an unreadable row is unreadable, and one that lacks a file or has a bare
/// slide is incomplete. Throws InputError for a name such as ANONYMOUS.
Dataset pool_rows(RowSource& rows, const FitOptions& options, BagReading how = {},
                  const BatchWatcher& watch = {});

/// The name of the row's bag, or nothing.
std::string_view bag_of(const Rows& rows, std::size_t row, Per per);

/// Which tiles of one slide pull its bag towards each label. It carries no guarantee.
struct TileMap {
  std::string bag = {};
  std::vector<Tile> tiles = {};
  /// Tiles x labels: a tile's probability as a bag of its own, less the mean of the slide's.
  Matrix<float> pulls = {};
};

}  // namespace coverset
