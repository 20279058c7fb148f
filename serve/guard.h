#pragma once

#include <string>
#include <vector>

#include "server.h"

namespace coverset::serve {

/// Decides who may ask. Each check throws a Refusal.
class Guard {
 public:
  /// Throws OptionError for options that would let other machines in without a token.
  explicit Guard(const ServerOptions& options);

  bool is_loopback() const { return loopback_; }

  /// A web page elsewhere sends its own Origin. One whose name was pointed at this machine sends
  /// its own Host.
  void check_caller(const std::string& host, const std::string& origin) const;
  void check_token(const std::string& authorization) const;

 private:
  bool is_own(const std::string& name) const;

  bool loopback_;
  std::string token_;
  std::vector<std::string> allowed_;
};

}  // namespace coverset::serve
