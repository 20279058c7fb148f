#pragma once

#include <map>
#include <set>

#include "formats/listing.h"
#include "monitor/label_choice.h"

namespace coverset {

/// It marks an audit's table.
inline constexpr std::string_view audit_column = "audit_case";

/// A cell of that column, such as "7 of 120 #6b4b63f93a544ad7". Its numbers show a row that was
/// deleted, and its key tells the case from any other of the same id.
struct AuditMark {
  static std::optional<AuditMark> parse(const std::string& cell);
  std::string text() const;

  std::size_t number = 0;
  std::size_t size = 0;
  std::uint64_t key = 0;
};

/// Follows a table that coverset wrote, an audit's or one of results, to see how it got its labels.
class LabelWatch {
 public:
  /// Null for any other table, or if the job does not ask.
  static std::shared_ptr<LabelWatch> of(const Table& table, const Needs& needs);

  /// Takes a batch's cells of `columns`, and then its rows once they have their labels. After the
  /// last, it tells the job.
  void add_cells(std::vector<std::vector<std::string>> cells) { cells_ = std::move(cells); }
  void add_labels(const Rows& rows);

  const LabelOrigin& found() const { return found_; }

  std::vector<std::size_t> columns;

 private:
  void add_audited(const Rows& rows);
  void add_answered(const Rows& rows);
  std::optional<std::string> describe_gaps() const;
  void judge_choice();

  std::function<void(const LabelOrigin&)> tell_;
  LabelOrigin found_;
  std::size_t size_ = 0;
  std::size_t seen_ = 0;
  std::vector<std::vector<std::string>> cells_;

  /// By the size of each draw, how often each of its numbers was seen.
  std::map<std::size_t, std::map<std::size_t, std::size_t>> draws_;
  std::size_t unnumbered_ = 0;
  std::size_t blank_ = 0;
  std::string first_blank_;

  LabelChoice choice_;
  std::set<std::string> decisions_;
  std::map<std::string, std::size_t> predicted_;  // How often each label was. As `column_key`s.
};

}  // namespace coverset
