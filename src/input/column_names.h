#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "coverset/dataset.h"

// What a column's name says of its values.
namespace coverset {

/// A name such as feat_12 or emb[12], without its last number.
struct Numbered {
  std::string pattern;
  double number;
};

std::optional<Numbered> numbered(const std::string& name);

/// Whether the names differ only in their last number.
bool is_family(std::span<const std::string> names);

/// The families among these columns, each in the columns' own order.
std::vector<std::vector<std::size_t>> families(const std::vector<std::string>& names,
                                               std::span<const std::size_t> columns);

/// A family is put in the order of its numbers, since sorting it as text puts f10 before f2.
std::vector<std::size_t> by_number(const std::vector<std::string>& names,
                                   std::vector<std::size_t> chosen);

/// A name such as prob_mel or logit3, as its prefix and its class.
std::pair<std::string, std::string> split_prefix(const std::string& name);

/// mel and nv, for prob_mel and prob_nv, or for status_mel and status_nv.
std::vector<std::string> without_common_prefix(std::vector<std::string> names);

/// The name that a family, in the order of its numbers, most likely lacks.
std::string first_gap(std::span<const std::string> family);

/// mel, for prob_mel. Empty if the name has no such form.
std::string class_in_name(const std::string& name);

std::optional<Content> content_named(const std::string& name);

}  // namespace coverset
