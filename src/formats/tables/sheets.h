#pragma once

#include <filesystem>
#include <pugixml.hpp>
#include <string>
#include <vector>

#include "arrays/npz_reader.h"

namespace coverset {

struct Sheet {
  std::string name;
  std::vector<std::vector<std::string>> rows = {};  ///< Without empty cells at their ends.
};

/// A workbook's zip of XML files, and the limits on what comes out of it.
class WorkbookZip {
 public:
  explicit WorkbookZip(const std::filesystem::path& path);

  const std::string& origin() const { return origin_; }
  pugi::xml_document parse(const std::string& member);

  struct Area {
    std::size_t row = 0;
    std::size_t column = 0;
    std::size_t rows = 1;
    std::size_t columns = 1;
  };
  /// Gives each cell of the area that text.
  void fill(Sheet& sheet, const Area& area, const std::string& text);
  /// Counts that many more bytes of XML or cells against the limit.
  void spend(double bytes);

 private:
  std::string origin_;
  NpzReader zip_;
  double bytes_ = 0;
};

/// A stored number with the 15 digits that a spreadsheet keeps: 3.3 for 3.2999999999999998. A whole
/// number may be an id, so it keeps them all.
std::string as_typed(std::string_view number);

/// A formula's error if the table's reader knows it as one, and otherwise blank, as #N/A is.
std::string error_or_blank(std::string error);

/// The sheets that are not hidden. A cell that is merged downwards stands in each of its rows, as a
/// patient's id often does.
std::vector<Sheet> read_xlsx(WorkbookZip& package);
std::vector<Sheet> read_ods(WorkbookZip& package);

}  // namespace coverset
