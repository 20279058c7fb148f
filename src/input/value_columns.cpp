#include "input/value_columns.h"

#include <fnmatch.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "base/fail.h"
#include "base/text.h"
#include "base/vectors.h"
#include "coverset/limits.h"
#include "coverset/options.h"
#include "data/classes.h"
#include "formats/bare_numbers.h"
#include "input/column_names.h"
#include "input/find_files.h"
#include "input/table_rows.h"

namespace coverset {
namespace {

using Indices = std::vector<std::size_t>;

/// Beside a path column, fewer numbered columns than this describe the image: rater1, rater2. With
/// no number in their names, so few are taken for metadata in any table.
constexpr std::size_t fewest_beside_paths = 8;

class ValueFinder {
 public:
  ValueFinder(const Table& table, ColumnRoles& roles, const ReadOptions& options,
              std::filesystem::path root)
      : root_(std::move(root)),
        table_(table),
        columns_(table.columns()),
        names_(table.names()),
        roles_(roles),
        options_(options) {
    for (std::size_t c = 0; c < columns_.size(); ++c) {
      if (roles.reserved.contains(c)) continue;
      if (columns_[c].is_numeric()) numeric_.push_back(c);
      if (!is_metadata_name(names_[c])) free_.push_back(c);
    }
  }

  /// Empty for a manifest.
  Indices choose() {
    if (!options_.feature_columns.empty()) return matching(options_.feature_columns);
    if (roles_.path && !options_.path_column.empty()) return {};
    if (Indices expected = as_expected(); !expected.empty()) return expected;
    const Indices plain =
        where([](const Column& x) { return x.is_numeric() && x.list_length == 0; });
    Indices family = largest_family();
    Indices outputs = classifier_outputs(plain);
    const std::optional<Content> wanted =
        options_.content ? options_.content : options_.expected_content;
    if (Indices list = longest_list(wanted); !list.empty()) return list;
    if (!outputs.empty() && wanted != Content::features &&
        (wanted || outputs.size() >= family.size())) {
      return outputs;
    }
    if (Indices one = lone_probability();
        !one.empty() && family.size() < fewest_beside_paths && wanted != Content::features)
      return one;
    if (!options_.content && family.size() < fewest_beside_paths)
      seek_paths(table_, roles_, options_, root_);
    const bool beside_paths = roles_.path && !options_.content;
    if (beside_paths && family.size() < fewest_beside_paths) return {};
    if (family.size() > 1 && 2 * family.size() + outputs.size() > plain.size()) return family;
    if (beside_paths) return family;
    if (Indices named = named_as_findings(plain); !named.empty()) return named;
    guessed_ = true;
    if (plain.size() > 1 && plain.size() < fewest_beside_paths && !options_.content &&
        wanted != Content::logits) {
      fail(
          "{}: its few numeric columns ({}) look like metadata. If they are the features, name "
          "them with ‹feature_columns›. If they are a classifier's outputs, name them like "
          "prob_mel. If a column names images or .h5 files, give ‹path_column›. "
          "It has: {}",
          table_.origin(), listed(pick(names_, plain)), listed(names_));
    }
    return plain.size() > 1 ? plain : Indices();
  }

  void describe(const Indices& chosen, Schema& schema) const {
    const Column& first = columns_[chosen[0]];
    const auto warn = [&](const std::string& text) {
      schema.warnings.push_back(schema.origin + ": " + text);
    };
    schema.width = std::max(first.list_length, chosen.size());
    if (schema.width > limits::width)
      fail("{}: its width is {}; the limit is {}", schema.origin, schema.width, limits::width);
    std::optional<Content> stated = options_.content;
    if (!stated) stated = content_named(first.name);
    if (!stated && chosen.size() == 1 && first.list_length == 0) stated = Content::probabilities;
    schema.content = stated ? *stated : guess_content(sample_of(chosen), options_, schema);
    const auto names = pick(names_, chosen);
    check_distinct(names);
    const bool single_probability = schema.content == Content::probabilities && schema.width == 1;
    if (schema.content != Content::features && !single_probability) {
      if (first.list_length == 0) schema.classes = classes_of(names);
      if (schema.classes.empty() && roles_.label && !columns_[*roles_.label].is_numeric() &&
          options_.labelled)
        warn(
            "its columns name no classes, so they are taken to be in the sorted order of the "
            "labels");
    } else if (single_probability || (first.list_length == 0 && !is_family(names))) {
      schema.provenance.columns = names;
    }
    if (!options_.feature_columns.empty()) return;
    if (guessed_) {
      warn(fmt::format(
          "these {} numeric columns are taken as {}: {}. ‹feature_columns› picks others",
          names.size(), name_of(schema.content), listed(names)));
    }
    if (const auto others = left_out(chosen); !others.empty()) {
      warn(fmt::format(
          "these numeric columns are not taken as {}: {}. ‹feature_columns› picks others",
          name_of(schema.content), listed(others)));
    }
    if (roles_.path && schema.content != Content::features) {
      warn(fmt::format("its {} are read, and not its images. For those, give ‹path_column={}›",
                       name_of(schema.content), names_[*roles_.path]));
    }
  }

 private:
  template <class Test>
  Indices where(const Test& test) const {
    Indices found = free_;
    std::erase_if(found, [&](std::size_t c) { return !test(columns_[c]); });
    return found;
  }

  Indices in_order(Indices chosen) const { return by_number(names_, std::move(chosen)); }

  /// It goes by name, so that a member with bad cells is an error and not left out.
  Indices largest_family() const {
    const Indices plain = where([](const Column& x) { return x.list_length == 0; });
    Indices largest;
    for (const Indices& family : families(names_, plain)) {
      const auto numeric = [&](std::size_t c) {
        return columns_[c].is_numeric() || table_.size() == 0;
      };
      if (family.size() > largest.size() && std::ranges::any_of(family, numeric)) largest = family;
    }
    return in_order(largest);
  }

  Indices longest_list(std::optional<Content> wanted) const {
    const Indices lists = where([](const Column& x) { return x.list_length > 1; });
    if (lists.empty()) return {};
    return {std::ranges::max(lists, {}, [&](std::size_t c) {
      return std::pair(content_named(names_[c]).value_or(Content::features) == wanted,
                       columns_[c].list_length);
    })};
  }

  /// Columns named as probabilities or logits, or else ones that sum to 1.
  Indices classifier_outputs(const Indices& plain) const {
    for (const Content content : {Content::probabilities, Content::logits}) {
      const Indices named = where([&](const Column& x) {
        return x.list_length == 0 && content_named(x.name) == content &&
               !split_prefix(x.name).first.empty();
      });
      if (named.size() > 1 && options_.content.value_or(content) == content) return in_order(named);
    }
    Indices shares = plain;
    std::erase_if(shares, [&](std::size_t c) {
      const auto sample = sample_of({c});
      return !std::ranges::all_of(sample.flat(), [](float x) { return x >= 0 && x <= 1; });
    });
    return !shares.empty() && are_probabilities(sample_of(shares)) ? in_order(shares) : Indices();
  }

  /// A two-class classifier's. Beside a column of files, it may only describe them.
  Indices lone_probability() const {
    const Indices named = where([](const Column& x) {
      return x.is_numeric() && content_named(x.name) == Content::probabilities;
    });
    const bool asked = options_.content == Content::probabilities ||
                       options_.expected_content == Content::probabilities;
    return named.size() == 1 && (asked || !roles_.path) ? named : Indices();
  }

  /// Sigmoid outputs do not sum to 1, so only the predictor can tell them from metadata.
  Indices named_as_findings(Indices plain) const {
    if (!options_.expects_findings || options_.expected_content == Content::features) return {};
    const NameIndex findings(options_.expected_classes);
    std::erase_if(plain, [&](std::size_t c) {
      return !findings.find(names_[c]) || holds_only_marks(columns_[c]);
    });
    return plain;
  }

  Indices as_expected() const {
    std::map<std::string, std::size_t> by_key;
    for (std::size_t c = 0; c < names_.size(); ++c) by_key.emplace(column_key(names_[c]), c);
    Indices found;
    for (const std::string& name : options_.expected_columns) {
      const auto column = by_key.find(column_key(name));
      if (column == by_key.end()) return {};
      found.push_back(column->second);
    }
    return found;
  }

  Indices matching(std::span<const std::string> patterns) const {
    std::vector<std::string> keys(names_.size());
    std::ranges::transform(names_, keys.begin(), folded);
    std::multimap<std::string_view, std::size_t> places;
    for (std::size_t c = 0; c < keys.size(); ++c) places.emplace(keys[c], c);
    const auto place = [&](const std::string& name) {
      const auto [first, end] = places.equal_range(folded(name));
      return first == end ? keys.size() : first->second;
    };
    Indices chosen;
    for (const std::string& pattern : patterns) {
      const std::string key = folded(pattern);
      const std::size_t before = chosen.size();
      if (const auto [first, end] = places.equal_range(key); first != end) {
        for (auto one = first; one != end; ++one) chosen.push_back(one->second);
      } else if (const std::size_t colon = pattern.find(':'); colon != std::string::npos) {
        const std::size_t last = place(pattern.substr(colon + 1));
        for (std::size_t c = place(pattern.substr(0, colon)); c <= last && last < keys.size(); ++c)
          chosen.push_back(c);
      } else {
        for (std::size_t c = 0; c < keys.size(); ++c) {
          if (!roles_.reserved.contains(c) && ::fnmatch(key.c_str(), keys[c].c_str(), 0) == 0)
            chosen.push_back(c);
        }
      }
      if (chosen.size() > limits::table_columns)
        fail("{}: ‹feature_columns› exceeds the limit of {} columns", table_.origin(),
             limits::table_columns);
      if (chosen.size() == before) {
        fail("{}: no column matches {:?} of ‹feature_columns›. It has: {}", table_.origin(),
             pattern, listed_for(pattern, names_));
      }
    }
    for (const std::size_t c : chosen) {
      if (c == roles_.label)
        fail("{}: ‹feature_columns› includes its label, `{}`", table_.origin(), names_[c]);
      if (columns_[c].list_length > 0 && chosen.size() > 1)
        fail("{}: `{}` holds lists, so it cannot be joined with other columns", table_.origin(),
             names_[c]);
    }
    return in_order(chosen);
  }

  void check_distinct(std::span<const std::string> names) const {
    std::set<std::string> seen;
    for (const std::string& name : names) {
      if (!seen.insert(folded(name)).second)
        fail("{}: two columns are named `{}`", table_.origin(), name);
    }
  }

  /// NaN where a cell is not a number.
  Matrix<float> sample_of(const Indices& chosen) const {
    const Column& first = columns_[chosen[0]];
    const std::size_t each = std::max<std::size_t>(first.list_length, 1);
    Matrix<float> sample(first.sample.size() / each, chosen.size() * each);
    for (std::size_t i = 0; i < sample.rows(); ++i) {
      for (std::size_t k = 0; k < sample.cols(); ++k) {
        const auto& cells = columns_[chosen[k / each]].sample;
        const CellNumber number(cells.empty() ? "" : cells[i * each + k % each]);
        sample(i, k) = number.valid ? static_cast<float>(number.value) : NAN;
      }
    }
    return sample;
  }

  /// None if the columns are only counted.
  std::vector<std::string> classes_of(std::vector<std::string> names) const {
    const NameIndex index(names);
    if (roles_.label && !columns_[*roles_.label].is_numeric() &&
        std::ranges::any_of(columns_[*roles_.label].sample,
                            [&](const auto& x) { return index.find(x).has_value(); })) {
      return names;
    }
    const std::string prefix = split_prefix(names[0]).first;
    if (is_family(names) && (prefix.empty() || split_prefix(names[0]).second == "0")) return {};
    if (std::ranges::all_of(names,
                            [&](const auto& name) { return split_prefix(name).first == prefix; })) {
      for (std::string& name : names) name = split_prefix(name).second;
    }
    return names;
  }

  std::vector<std::string> left_out(const Indices& chosen) const {
    const std::set<std::size_t> taken(chosen.begin(), chosen.end());
    std::vector<std::string> names;
    for (const std::size_t c : numeric_) {
      // Those are named when they are taken as the labels.
      if (taken.contains(c) ||
          (!roles_.label && !is_metadata_name(names_[c]) && holds_only_marks(columns_[c])))
        continue;
      names.push_back(names_[c].empty() ? "the unnamed index" : names_[c]);
    }
    return names;
  }

  std::filesystem::path root_;
  const Table& table_;
  const std::vector<Column>& columns_;
  std::vector<std::string> names_;
  ColumnRoles& roles_;
  const ReadOptions& options_;
  Indices numeric_;  // Without a role.
  Indices free_;     // Without a role, and not stray.
  bool guessed_ = false;
};

}  // namespace

void seek_paths(const Table& table, ColumnRoles& roles, const ReadOptions& options,
                const std::filesystem::path& root) {
  if (roles.path || !options.path_column.empty()) return;
  auto candidates = every_index(table.columns().size());
  // Row numbers and measurements may match files such as 1.png by chance.
  std::erase_if(candidates, [&](std::size_t c) {
    return c == roles.label || (table.columns()[c].is_numeric() && !roles.reserved.contains(c));
  });
  roles.path = column_of_files(table.columns(), candidates, root);
  if (roles.path) roles.reserved.insert(*roles.path);
}

std::vector<std::size_t> find_values(const Table& table, ColumnRoles& roles,
                                     const ReadOptions& options, const std::filesystem::path& root,
                                     Schema& schema) {
  ValueFinder finder(table, roles, options, root);
  Indices chosen = finder.choose();
  if (!chosen.empty()) finder.describe(chosen, schema);
  return chosen;
}

}  // namespace coverset
