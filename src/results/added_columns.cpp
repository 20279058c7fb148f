#include "results/added_columns.h"

#include <re2/re2.h>

#include <algorithm>
#include <fstream>

#include "base/fail.h"

namespace coverset {

void check_no_column_is_lost(const std::filesystem::path& path,
                             const std::function<bool(const std::string&)>& may_go) {
  std::ifstream file(path, std::ios::binary);
  std::string header;
  // A name in quotes may hold a line break.
  std::ptrdiff_t quotes = 0;
  for (std::string line; (header.empty() || quotes % 2 == 1) && std::getline(file, line);) {
    quotes += std::ranges::count(line, '"');
    header += line + '\n';
  }
  static const RE2 cell(R"re((?:"((?:[^"]|"")*)"|([^,\r\n]*))[,\r\n]\n?)re", RE2::Latin1);
  re2::StringPiece rest(header);
  for (std::string quoted, bare; RE2::Consume(&rest, cell, &quoted, &bare);) {
    if (may_go(quoted + bare)) continue;
    fail<Error>(
        "{}: it exists and has the column `{}`, which the new file would not have, so it is left "
        "as it is. Give another name, or remove it",
        path.string(), quoted + bare);
  }
}

}  // namespace coverset
