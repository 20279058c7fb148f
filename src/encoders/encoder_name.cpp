#include "encoders/encoder_name.h"

#include <fmt/format.h>
#include <algorithm>
#include <cctype>
#include <filesystem>

#include "data/own_features.h"

namespace coverset {

namespace fs = std::filesystem;

EncoderName::EncoderName(const std::string& given) : model(given) {
  std::error_code absent;
  for (const auto& [ending, kind] : {std::pair(inner_suffix, Layers::inner),
                                     {pooled_suffix, Layers::pooled},
                                     {":early", Layers::early},
                                     {int8_suffix, Layers::own}}) {
    if (!given.ends_with(ending) || fs::is_directory(given, absent)) continue;
    model.resize(given.size() - ending.size());
    suffix = ending;
    layers = kind;
  }
  is_int8_export = suffix == int8_suffix;
  is_folder = fs::is_directory(model, absent);
  if (const std::size_t at = model.find('@'); !is_folder && at < model.size() - 1) {
    revision = model.substr(at + 1);
    model.resize(at);
  }
}

bool is_commit(std::string_view revision) {
  constexpr std::size_t digits = 40;
  return revision.size() == digits &&
         revision.find_first_not_of("0123456789abcdef") == revision.npos;
}

bool EncoderName::is_hub_name() const {
  const std::string& name = model;
  const auto allowed = [](unsigned char c) {
    return std::isalnum(c) != 0 ||
           std::string_view("/-_.").find(static_cast<char>(c)) != std::string_view::npos;
  };
  const auto starts_word = [&](std::size_t at) {
    return at < name.size() && std::isalnum(static_cast<unsigned char>(name[at])) != 0;
  };
  return std::ranges::count(name, '/') == 1 && std::ranges::all_of(name + revision, allowed) &&
         starts_word(0) && starts_word(name.find('/') + 1) && revision.find('/') == revision.npos;
}

std::string EncoderName::stamp() const {
  std::string text =
      fmt::format("{}{}", is_folder ? fs::canonical(model).string() : with_revision(), suffix);
  if (!is_folder) return text;
  for (const fs::directory_entry& entry : fs::directory_iterator(model)) {
    std::error_code absent;
    text += fmt::format(" {}", entry.last_write_time(absent).time_since_epoch().count());
  }
  return text;
}

}  // namespace coverset
