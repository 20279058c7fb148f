#pragma once

#include <functional>

#include "input/join_keys.h"

namespace coverset {

/// Some of the input's rows: `count` of its `size`, from the one at `first`.
struct RowsToPair {
  std::size_t first;
  std::size_t count;
  std::size_t size;
  /// What their names or their files say of their patients.
  std::function<std::vector<std::string>()> patients = {};
};

/// Finds each row's partner in a second table, by a key or else by position.
class Pairing {
 public:
  /// It reads the whole table. A bare list has its first label where a header would be.
  Pairing(Table& table, ColumnRoles& roles, std::span<const JoinKey> keys,
          std::vector<std::string> own_key_names, const Asked& asked);

  /// Takes each batch. Throws InputError for a row that has no partner, or several that differ.
  std::vector<std::size_t> partners(Schema& schema, const Rows& rows, const RowsToPair& batch);

  const Rows& theirs() const { return theirs_; }
  const std::string& origin() const { return origin_; }
  /// Null if rows are paired by position. Like the next two, it is known after the first batch.
  const JoinKey* key() const { return chosen_.empty() ? nullptr : &keys_[chosen_[0]].is; }
  std::span<const std::string> key_cells() const { return keys_[chosen_.at(0)].theirs; }
  bool key_repeats() const;

  bool own_keys_are_made_up = false;  ///< So no table need know them.

 private:
  struct Key {
    JoinKey is;
    std::span<const std::string> theirs;
    std::span<const std::string> own = {};  // Of the batch.
    std::optional<KeyIndex> index = {};

    KeyIndex& indexed();
    std::vector<std::size_t> find(std::size_t row);
    bool agrees(std::size_t row, std::size_t partner);
  };
  /// The name that first took a row, and whether that was spelt just so.
  struct Claim {
    std::string name;
    bool exact;
  };

  void look_at(const Rows& rows, const RowsToPair& batch);
  void choose_keys(Schema& schema, const Rows& rows, const RowsToPair& batch);
  void allow_position(Schema& schema, const Rows& rows, const RowsToPair& batch);
  std::size_t by_key(const Schema& schema, const Rows& rows, std::size_t row);
  std::size_t first_by_key(const Schema& schema, const Rows& rows, std::size_t row);
  void check_position(const Schema& schema, const Rows& rows, std::size_t row, std::size_t partner);
  std::string locate_theirs(std::size_t row) const;

  std::string origin_;
  Rows theirs_;
  std::size_t size_;
  bool position_is_asked_;
  bool key_is_asked_;
  std::vector<std::string> own_key_names_;
  std::vector<std::string> their_key_names_;
  std::vector<Key> keys_;
  std::vector<std::size_t> chosen_;  // The key, and then those that must agree with it.
  std::vector<std::string> slides_;
  std::vector<std::string> patients_;
  std::unordered_map<std::size_t, Claim> claims_;
  std::unordered_map<std::size_t, bool> are_alike_;  // The rows that repeat each first one's key.
};

}  // namespace coverset
