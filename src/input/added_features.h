#pragma once

#include <deque>

#include "base/files.h"
#include "formats/listing.h"
#include "input/matcher.h"

namespace coverset {

/// Other models' features of an input's rows, which become further blocks of those rows.
class AddedFeatures {
 public:
  /// Reads the files of `add_features`, and widens the schema.
  AddedFeatures(Asked& asked, const Needs& needs, Schema& schema);

  /// Widens the rows, and scales their blocks to the same length.
  void add_to(Rows& rows);

 private:
  /// One file or folder. Its values wait on disk, since tiles can be many.
  struct Source {
    Source(std::filesystem::path given, Asked& asked, const Needs& needs);
    void keep(const Schema& own, const Rows& rows);

    std::filesystem::path path;
    Schema schema;
    bool is_pooled = false;  ///< Its rows are slides, and were tiles.
    std::vector<std::string> ids;
    std::vector<std::int32_t> tile_sides;
    Matcher matcher{ids};
    Spool values;
  };

  /// The source's row that goes with that one.
  std::size_t match(Source& source, const Rows& rows, std::size_t row);

  Schema own_;  // Before it was widened.
  std::size_t width_ = 0;
  std::vector<std::size_t> blocks_;
  bool by_bag_;
  std::deque<Source> sources_;
  Claims own_claims_;
  Claims& claims_;
};

}  // namespace coverset
