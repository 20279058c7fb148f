#pragma once

#include <memory>
#include <string>

#include "formats/listing.h"

namespace re2 {
class RE2;
}

namespace coverset {

/// Takes groups from the rows' paths or ids: as `group_by` says, or by conventions that are
/// certain.
class GroupRule {
 public:
  /// Records in the schema what the user has settled.
  GroupRule(Asked& asked, const Needs& needs, Schema& schema);

  /// Takes each batch of one input. Throws, with a row's name, if the user's rule is unsound or
  /// misses it. The first time that it assumes a group, it says so in the schema's warnings.
  void apply(Schema& schema, Rows& rows, std::size_t count, bool is_whole);

  /// The rows' groups are slides, lesions or folders, so a patient in a name takes their place.
  bool groups_are_narrow = false;
  std::vector<std::string> patient_ids;  ///< Of the rows' DICOM files, if they are such.

 private:
  std::string asked_group(const Schema& schema, const Rows& rows, std::size_t row) const;
  std::string assumed_group(const Rows& rows, std::size_t row) const;
  /// By `folder` or the pattern. Empty if that misses.
  std::string find(const Rows& rows, std::size_t row) const;

  std::string asked_;
  std::string rule_;           // That, or else the predictor's.
  std::string_view searched_;  // If the rule names one text to search.
  std::shared_ptr<const re2::RE2> pattern_;
  bool has_own_column_;
  bool announces_;
};

}  // namespace coverset
