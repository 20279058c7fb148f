#include "coverset/notices.h"

#include <algorithm>
#include <cctype>
#include <cstring>
#include <iterator>

#include "base/fail.h"

namespace coverset {

std::string quoted_for_shell(const std::string& word) {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || std::strchr("_+-.,:/=", c) != nullptr;
  };
  if (std::ranges::all_of(word, is_plain)) return word;
  std::string quoted = "'";
  for (const char c : word) quoted += c == '\'' ? R"('\'')" : std::string(1, c);
  return quoted + '\'';
}

std::string as_flag(const Option& option) {
  std::string flag = "--" + option.name;
  std::ranges::replace(flag, '_', '-');
  return option.value.empty() ? flag : flag + ' ' + quoted_for_shell(option.value);
}

std::string marked_message(fmt::string_view message, fmt::format_args args) {
  std::string marked;
  write_marked({message.data(), message.size()}, std::back_inserter(marked));
  return fmt::vformat(marked, args);
}

std::string spelled(std::string_view text, const Speller& spell) {
  constexpr std::string_view opening = "‹"_marked;
  constexpr std::string_view closing = "›"_marked;
  std::string result;
  for (std::size_t start = 0; spell && (start = text.find(opening)) != std::string_view::npos;) {
    result += text.substr(0, start);
    text.remove_prefix(start + opening.size());
    const std::string_view name =
        text.substr(0, text.find_first_not_of("abcdefghijklmnopqrstuvwxyz_"));
    const std::string_view rest = text.substr(name.size());
    const std::size_t end = rest.starts_with('=') || rest.starts_with(closing)
                                ? rest.find(closing)
                                : std::string_view::npos;
    if (name.empty() || end == std::string_view::npos) {
      result += opening;
      continue;
    }
    result +=
        spell({std::string(name), std::string(rest.substr(1, std::max<std::size_t>(end, 1) - 1))});
    text = rest.substr(end + closing.size());
  }
  return result += text;
}

std::vector<Option> Notice::options() const {
  std::vector<Option> found;
  spelled(text, [&](const Option& option) { return found.emplace_back(option).name; });
  return found;
}

}  // namespace coverset
