#pragma once

#include <fmt/format.h>

#include <string>

#include "coverset/error.h"

namespace coverset {

/// Options count as marked in `message` itself, and not in the text that fills it.
std::string marked_message(fmt::string_view message, fmt::format_args args);

template <class Exception = InputError, class... Args>
[[noreturn]] void fail(fmt::format_string<Args...> message, Args&&... args) {
#if FMT_VERSION >= 100000
  throw Exception(marked_message(message.get(), fmt::make_format_args(args...)));
#else
  throw Exception(marked_message(message, fmt::make_format_args(args...)));
#endif
}

}  // namespace coverset
