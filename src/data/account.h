#pragma once

#include <string>
#include <string_view>
#include <unordered_set>

#include "coverset/dataset.h"

namespace coverset {

inline std::string column_phrase(const std::string& name) { return "the column `" + name + '`'; }

/// Adds another place that labels or patients came from.
void credit(std::string& from, std::string_view phrase);

/// `plural` ends in an s that the singular lacks.
void count_left_out(Account& account, const std::string& plural, std::size_t count);

/// Adds that of another input. A patient who is in both counts twice.
void add_account(Account& all, const Account& more);

/// Counts rows and patients, a batch at a time.
class RowCounter {
 public:
  void add(Account& account, const Rows& rows, std::size_t count);

 private:
  std::size_t rows_ = 0;
  std::unordered_set<std::size_t> patients_;  // Their hashes.
};

}  // namespace coverset
