#pragma once

#include <filesystem>
#include <stdexcept>

#include "coverset/notices.h"

namespace coverset {

/// A failed run, such as a full disk. The base of everything that coverset throws on purpose.
struct Error : std::runtime_error {
  using std::runtime_error::runtime_error;
  virtual Notice notice() const { return {"failed", Severity::error, what()}; }
};

/// Data that cannot be used. The message names the file, the row and the cause.
struct InputError : Error {
  using Error::Error;
  Notice notice() const override { return {"bad-input", Severity::error, what()}; }
};

/// An option that is wrong whatever the data. The message names the field, value and rule.
struct OptionError : Error {
  using Error::Error;
  Notice notice() const override { return {"bad-option", Severity::error, what()}; }
};

/// The file and the cause, without the name of the library's function.
inline Error plain_error(const std::filesystem::filesystem_error& error) {
  return Error{(error.path1().empty() ? "a file or folder" : error.path1().string()) + ": " +
               error.code().message()};
}

}  // namespace coverset
