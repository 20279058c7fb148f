#pragma once

#include <string>
#include <vector>

#include "coverset/summary.h"

// Text for people, shared by the commands.
namespace coverset::cli {

using TextRow = std::vector<std::string>;

/// Indented columns: the first few aligned left, the others right.
std::string table_text(const std::vector<TextRow>& rows, std::size_t left_columns = 1);

/// With a ? for each control character, which could steer the terminal.
std::string printable(std::string text);

/// Broken at spaces, to fit a terminal.
std::string paragraph(const std::string& text);

/// What was read, and then a blank line.
std::string account_text(const Account& account);

/// The few lines that follow a fit: what it made, what that guarantees, and what to run next.
std::string fit_text(const Summary& summary, const std::string& path);

/// `extra`, if not empty, is one more column of the table of classes, with its heading first.
std::string summary_text(const Summary& summary, const TextRow& extra = {});

std::string guarantee_text(const Summary& summary, const Alpha& alpha);

}  // namespace coverset::cli
