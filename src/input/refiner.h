#pragma once

#include "input/group_rule.h"
#include "input/label_lists.h"
#include "input/labels.h"
#include "input/layout.h"

namespace coverset {

/// The steps that all rows go through, whether they are files or values.
class Refiner {
 public:
  /// `given` must outlive it.
  Refiner(Listing& listing, Asked& asked, const Given& given, const Needs& needs);

  /// The next rows of the listing's table, if it has one, in place of what `rows` has of them.
  void add_table(Table* table, Schema& schema, Rows& rows, std::size_t count);
  /// Whether what is given has an entry for each of so many rows.
  bool fits_given(std::size_t size) const;
  /// These take each batch, in this order: `count` of the input's `size` rows. `keep` is told which
  /// of them to keep, unless that is all.
  void add_given(Schema& schema, Rows& rows, std::size_t count, std::size_t size);
  void label(Schema& schema, Rows& rows, std::size_t count, std::size_t size,
             const std::function<void(std::span<const std::size_t>)>& keep);
  void group(Schema& schema, Rows& rows, std::size_t count, bool is_whole);
  /// Is told what a look at the rows' files showed, before either of those.
  void take_surveys(std::span<const Survey> surveys);

  Layout layout;
  bool sifts = false;  ///< Rows are left out for their labels.
  bool used_given = false;

 private:
  std::vector<std::string> evident_patients(const Rows& rows, std::size_t count) const;

  const Given& given_;
  Needs needs_;
  std::vector<std::vector<std::string> Rows::*> unwanted_;
  std::optional<GroupRule> rule_;
  LabelLists lists_;
  LabelSieve sieve_;
  std::size_t next_ = 0;
};

}  // namespace coverset
