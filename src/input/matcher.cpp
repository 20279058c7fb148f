#include "input/matcher.h"

#include <algorithm>
#include <filesystem>

#include "base/text.h"
#include "formats/file_kinds.h"
#include "grouping/name_fields.h"

namespace coverset {
namespace {

/// The name as it is compared, and then without each of its first folders in turn.
std::vector<std::string> tails_of(const std::string& name, bool with_ending) {
  const std::string path = std::filesystem::path(with_slashes(name)).lexically_normal();
  std::vector<std::string> tails{group_key(with_ending ? path : without_known_ending(path))};
  for (std::size_t slash = 0; (slash = tails.back().find('/')) != std::string::npos;)
    tails.push_back(tails.back().substr(slash + 1));
  return tails;
}

}  // namespace

std::string without_known_ending(std::string name) {
  if (has_known_ending(name)) name.resize(name.rfind('.'));
  return name;
}

Matcher::Matcher(std::span<const std::string> names) : names_(names) {
  for (std::size_t i = 0; i < names.size(); ++i) {
    if (!names[i].empty()) exact_.try_emplace(names[i], i);
  }
}

std::optional<std::size_t> Matcher::exact(std::string_view name) const {
  const auto found = exact_.find(name);
  return found == exact_.end() ? std::nullopt : std::optional(found->second);
}

std::vector<std::size_t> Matcher::loose(const std::string& name) {
  for (const bool with_ending : {true, false}) {
    auto& [whole, tails] = loose_[with_ending ? 0 : 1];
    for (std::size_t i = whole.empty() ? 0 : names_.size(); i < names_.size(); ++i) {
      if (exact(names_[i]) != i) continue;
      const std::vector<std::string> own = tails_of(names_[i], with_ending);
      for (const std::string& tail : own) {
        if (auto& entries = tails[tail]; entries.size() < 2) entries.push_back(i);
      }
      if (auto& entries = whole[own[0]]; entries.size() < 2) entries.push_back(i);
    }
    const std::vector<std::string> sought = tails_of(name, with_ending);
    for (const std::string& tail : sought) {
      const Index& index = &tail == sought.data() ? tails : whole;
      if (const auto found = index.find(tail); found != index.end()) return found->second;
    }
  }
  return {};
}

}  // namespace coverset
