#pragma once

#include <set>
#include <span>
#include <string>

#include "formats/listing.h"

namespace coverset {

/// Rewrites labels such as ['fluid', 'mass'] and "fluid, mass" as findings. A comma or semicolon
/// makes a list only if its parts also stand elsewhere, so "Carcinoma, ductal" stays a class.
class LabelLists {
 public:
  /// Takes each batch. Throws InputError for lists of numbers, and for lists that show themselves
  /// only after some were taken for classes.
  void rewrite(Schema& schema, Rows& rows, const Needs& needs);

 private:
  bool look_like_lists(char separator, const Needs& needs) const;

  std::set<std::string, std::less<>> seen_;
  std::optional<char> separator_;
  bool kept_some_whole_ = false;
  bool announced_ = false;
};

}  // namespace coverset
