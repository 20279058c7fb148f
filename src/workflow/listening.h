#pragma once

#include <span>
#include <string>
#include <utility>

#include "coverset/workflow.h"

namespace coverset::workflow {

inline void tell(const Listener& listener, const std::string& code, std::string text,
                 Severity severity = Severity::warning) {
  if (listener.notice) listener.notice({code, severity, std::move(text)});
}

inline void tell_each(const Listener& listener, const std::string& code,
                      std::span<const std::string> texts, Severity severity = Severity::warning) {
  for (const std::string& text : texts) tell(listener, code, text, severity);
}

inline Tick stage(const Listener& listener, const std::string& activity, std::size_t steps) {
  return listener.stages ? listener.stages(activity, steps) : Tick();
}

}  // namespace coverset::workflow
