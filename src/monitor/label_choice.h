#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_set>

namespace coverset {

/// Tests whether a case's chance of getting a label depended on its answer.
class LabelChoice {
 public:
  /// `patient` is a hash, or nothing for a case that is its own. Only a patient's first case
  /// counts.
  void add(std::optional<std::uint64_t> patient, std::string_view decision,
           std::string_view prediction, bool is_labelled);

  bool has_labels() const { return all_.labelled > 0; }
  /// The clearest sign that it did, as a clause. Labels that ignore the answers give one in at most
  /// 1% of tables.
  std::optional<std::string> describe() const;

 private:
  struct Share {
    std::size_t cases = 0;
    std::size_t labelled = 0;
  };
  using Shares = std::map<std::string, Share, std::less<>>;

  std::unordered_set<std::uint64_t> patients_;
  Share all_;
  Shares by_decision_;
  Shares by_prediction_;
};

}  // namespace coverset
