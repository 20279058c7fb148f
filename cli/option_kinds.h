#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <CLI/CLI.hpp>
#include <charconv>

#include "coverset/options.h"
#include "coverset/spelling.h"

namespace coverset::cli {

/// The options of a command that stand under one heading of its help. `[...]` there is a default.
class Section {
 public:
  Section(CLI::App& app, std::string heading) : app_(app), heading_(std::move(heading)) {}

  template <class Field>
  CLI::Option* value(const std::string& name, const std::string& kind, Field& field,
                     const std::string& help) const {
    return app_.add_option(name, field, help)->option_text(kind)->group(heading_);
  }

  CLI::Option* flag(const std::string& name, bool& field, const std::string& help) const {
    return app_.add_flag(name, field, help)->group(heading_);
  }

  /// Each use takes one word, so that a data file may follow it.
  template <class Field>
  CLI::Option* repeated(const std::string& name, const std::string& kind, Field& field,
                        const std::string& help) const {
    return value(name, kind, field, help)->allow_extra_args(false);
  }

  template <class Field>
  CLI::Option* list(const std::string& name, const std::string& kind, Field& field,
                    const std::string& help) const {
    return repeated(name, kind + ",...", field, help)->delimiter(',');
  }

  template <class Field>
  CLI::Option* count(const std::string& name, Field& field, const std::string& help,
                     std::uint64_t least, std::uint64_t most) const {
    return value(name, "N", field, help)->check(whole_number(least, most));
  }

  /// Short lists of names stand beside the option, and long ones after its help.
  template <class Enum, class Field>
  CLI::Option* choice(const std::string& name, Field& field, const std::string& help,
                      std::string_view fallback = choices<Enum>()[0]) const {
    const bool few = choices<Enum>().size() <= 3;
    const std::string names = fmt::to_string(fmt::join(choices<Enum>(), few ? "|" : ", "));
    const auto store = [&field, name](const std::string& word) {
      field = chosen<Enum>(name, word);
    };
    return app_
        .add_option_function<std::string>(
            name, store, fmt::format("{}{} [{}]", help, few ? "" : " One of: " + names, fallback))
        ->option_text(few ? names : "NAME")
        ->group(heading_);
  }

  template <class Enum>
  static Enum chosen(const std::string& option, const std::string& word) {
    if (const auto found = from_name<Enum>(word)) return *found;
    const std::vector<std::string> known(choices<Enum>().begin(), choices<Enum>().end());
    throw CLI::ValidationError(fmt::format("{} is {:?}; it must be one of {}.{}", option, word,
                                           fmt::join(known, ", "), suggestion(word, known)));
  }

  static CLI::Validator whole_number(std::uint64_t least, std::uint64_t most) {
    const auto check = [=](const std::string& word) {
      std::uint64_t number = 0;
      const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), number);
      const bool sound = error == std::errc() && *end == '\0' && number >= least && number <= most;
      return sound ? ""
                   : fmt::format("{:?} is not a whole number from {} to {}", word, least, most);
    };
    return {check, ""};
  }

 private:
  CLI::App& app_;
  std::string heading_;
};

}  // namespace coverset::cli
