#pragma once

#include "input/column_roles.h"

namespace coverset {

/// Throws InputError if another column could as well be the label.
void check_label_column(const Table& table, const ColumnRoles& roles);

/// Takes the first folder of each file below `root` as its class, where that is what they are.
void label_by_folders(ImageList& list, const std::filesystem::path& root, const Needs& needs);

/// If some file has two labels, each file becomes one row with all its findings.
void join_rows_of_a_file(ImageList& list);

/// Features may be stored with classes and prototypes, which are of no use for other labels.
void drop_stale_classes(Schema& schema, std::span<const std::string> labels, const Given& given,
                        const Needs& needs);

/// A two-class classifier often gives only the probability of one class.
class OneProbability {
 public:
  /// Makes the schema that of both probabilities.
  OneProbability(Schema& schema, const Needs& needs);
  /// Turns each row p into 1 - p and p. After the last batch, the labels name the classes.
  void complete(Schema& schema, Rows& rows, bool is_last);

 private:
  void name_classes(Schema& schema, std::span<const std::string> labels);

  std::string column_;  // Until the classes are named.
  std::vector<std::string> labels_;
};

/// Leaves out the rows that have no label or, if `single`, not exactly one.
struct LabelSieve {
  /// Takes each batch, and gives the rows to keep.
  std::vector<std::size_t> sift(std::vector<std::string>& labels);
  /// Counts them in warnings. Throws InputError if none is left.
  void conclude(Schema& schema) const;

  bool single = false;
  bool warns_of_unlabelled = true;
  std::size_t rows = 0;
  std::size_t unlabelled = 0;
  std::size_t with_none = 0;
  std::size_t with_several = 0;
  std::size_t with_uncertain = 0;
};

}  // namespace coverset
