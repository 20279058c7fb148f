#pragma once

#include <array>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "report/markup.h"

// The frame of a report, and its colours.
namespace coverset::report {

/// Okabe and Ito's, which readers with any common colour blindness can tell apart.
inline constexpr auto colours = std::to_array<std::string_view>(
    {"#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#000000"});
inline constexpr std::string_view blue = colours[0];
inline constexpr std::string_view vermilion = colours[5];
inline constexpr std::string_view grey = "#999999";

enum class Verdict { agrees, unknown, alarm };

/// `front` comes before all else, and prints on a sheet of its own.
std::string page(std::string_view title, Verdict verdict, std::string_view sentence,
                 const Markup& body, const Markup& front = {});

Markup paragraph(std::string_view text);
Markup warning(std::string_view text);
/// Nothing if the content is empty.
Markup section(std::string_view heading, const Markup& content);
Markup figure(std::string_view heading, std::string_view caption, const Markup& content);
/// Figures side by side, where there is room.
Markup columns(const Markup& figures);

struct Fact {
  std::string value;
  std::string meaning;
};
Markup facts(std::span<const Fact> items);

/// The first row is the header.
Markup table(const std::vector<std::vector<std::string>>& rows, std::size_t text_columns);

Markup list(std::span<const std::string> items);

struct Key {
  std::string name;
  std::string_view colour;
};
Markup legend(std::span<const Key> keys);

}  // namespace coverset::report
