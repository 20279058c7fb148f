#include <fmt/format.h>

#include "base/files.h"
#include "coverset/formats.h"
#include "formats/csv_cell.h"

namespace coverset {

void write_suspects(const Predictor& predictor, const Rows& support,
                    const std::filesystem::path& path) {
  const std::vector<std::string>& classes = predictor.classes();
  Spool table(path);
  table.append("id,label,likelier_label,probability,likelier_probability\n");
  for (const Suspect& one : predictor.suspects()) {
    table.append(fmt::format("{},{},{},{:.3g},{:.3g}\n", csv_cell(support.id(one.row)),
                             csv_cell(classes[one.label]), csv_cell(classes[one.likelier]),
                             one.probability, one.likelier_probability));
  }
  replace_file(path, Output::suspects, table);
}

}  // namespace coverset
