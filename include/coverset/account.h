#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <vector>

namespace coverset {

/// What was read, and how. It names columns and files of labels, and no patient or image.
struct Account {
  std::string unit = "rows";  ///< What is counted: rows, images, slides or .h5 files.
  std::size_t rows = 0;       ///< That were kept, before `evaluate` leaves any out.
  std::size_t patients = 0;   ///< That those name. A row that names none is not counted.
  // Each is a phrase such as "the column `dx`", or is empty if there are none.
  std::string labels_from = {};
  std::string patients_from = {};
  std::string values_from = {};
  /// How many were left out, by a plural such as "masks".
  std::map<std::string, std::size_t> left_out = {};
};

/// A few lines for a person, as the commands print them.
std::vector<std::string> describe(const Account& account);

}  // namespace coverset
