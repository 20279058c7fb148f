#include "input/two_classes.h"

#include <map>

#include "base/fail.h"
#include "base/text.h"
#include "data/rows.h"
#include "input/changed_rows.h"
#include "input/column_names.h"

namespace coverset {
namespace {

class Complemented final : public ChangedRows {
 public:
  explicit Complemented(std::unique_ptr<RowSource> source) : ChangedRows(std::move(source)) {
    schema_.width = 2;
  }

 private:
  void change(Rows& rows) override {
    Matrix<float> both(rows.size(), 2);
    for (std::size_t i = 0; i < rows.size(); ++i) {
      const float p = both(i, 1) = rows.values(i, 0);
      if (p < 0 || p > 1)
        fail("{}: its probability is {}, which is not from 0 to 1", locate(schema_, rows, i), p);
      both(i, 0) = 1 - p;
    }
    rows.values = std::move(both);
  }
};

}  // namespace

std::vector<std::string> two_classes(const std::string& column, std::span<const std::string> labels,
                                     const std::string& origin) {
  std::map<std::string, std::string> found;
  for (const std::string& label : labels) found.emplace(group_key(label), label);
  found.erase("");
  std::vector<std::string> names;
  names.reserve(found.size());
  for (const auto& [key, name] : found) names.push_back(name);
  if (found.size() > 2) {
    fail(
        "{}: `{}` is one probability, and there are {} labels: {}. Give a column for each, such as "
        "prob_{}",
        origin, column, found.size(), listed(names), names[0]);
  }
  const std::string named = class_in_name(column);
  if (!named.empty() && (found.size() < 2 || found.contains(group_key(named)))) {
    found.erase(group_key(named));
    return {found.empty() ? "not " + named : found.begin()->second, named};
  }
  for (const auto& [no, yes] :
       {std::pair("0", "1"), {"false", "true"}, {"no", "yes"}, {"negative", "positive"}}) {
    if (found.size() == found.count(no) + found.count(yes))
      return {found.try_emplace(no, no).first->second, found.try_emplace(yes, yes).first->second};
  }
  fail("{}: `{}` does not say which of {} it is the probability of. Name it like prob_{}", origin,
       column, listed(names), names[0]);
}

std::unique_ptr<RowSource> with_both_probabilities(std::unique_ptr<RowSource> source) {
  if (source->schema().content != Content::probabilities || source->schema().width != 1)
    return source;
  return std::make_unique<Complemented>(std::move(source));
}

}  // namespace coverset
