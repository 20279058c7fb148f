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

  /// Widens the rows, each block of which it scales to the same length.
  void add_to(Rows& rows);

 private:
  /// One file or folder. Its values wait on disk, since tiles can be many.
  struct Source {
    Source(const std::filesystem::path& path, Asked& asked, const Needs& needs);
    /// The row that has this name. `where` starts a message.
    std::size_t find(const std::string& name, const std::function<std::string()>& where);

    Schema schema;
    bool by_bag;
    std::vector<std::string> ids;
    std::optional<Matcher> matcher;
    std::vector<std::size_t> claimed_by;  ///< For each row, a hash of the name that found it, or 0.
    Spool values;
  };

  Schema own_;  // Before it was widened.
  const Schema& whole_;
  std::deque<Source> sources_;
};

}  // namespace coverset
