#include "formats/tables/list_cell.h"

#include "base/fail.h"

namespace coverset {

void refuse_numbers_as_text(const std::string& origin, std::size_t row_number,
                            const std::string& column) {
  fail("{}, row {}: its `{}` is a list of numbers. If they stand for findings, list their names",
       origin, row_number, column);
}

}  // namespace coverset
