#include "guard.h"

#include <arpa/inet.h>
#include <fmt/format.h>
#include <httplib.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cctype>

#include "coverset/error.h"
#include "refusal.h"

namespace coverset::serve {
namespace {

constexpr std::size_t shortest_token = 16;

std::string lower_case(std::string text) {
  for (char& c : text) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  return text;
}

/// Without its port, and without the brackets of an IPv6 address.
std::string name_in(const std::string& authority) {
  return lower_case(authority.starts_with('[') ? authority.substr(1, authority.find(']') - 1)
                                               : authority.substr(0, authority.find(':')));
}

bool is_address(const std::string& name) {
  in6_addr address{};
  return ::inet_pton(AF_INET, name.c_str(), &address) == 1 ||
         ::inet_pton(AF_INET6, name.c_str(), &address) == 1;
}

bool names_loopback(const std::string& name) {
  return name == "localhost" || name == "::1" || (name.starts_with("127.") && is_address(name));
}

}  // namespace

Guard::Guard(const ServerOptions& options)
    : loopback_(names_loopback(lower_case(options.host))), token_(options.token) {
  if (token_.empty() && (!loopback_ || !options.allowed_hosts.empty())) {
    throw OptionError(fmt::format(
        "{} lets other machines ask, so the server needs a token. Put one in the environment "
        "variable COVERSET_TOKEN, or in a file that ‹token_file› names"_marked,
        loopback_ ? "‹allow_host›"_marked : "‹host="_marked + options.host + "›"_marked));
  }
  const auto is_plain = [](unsigned char c) { return c > ' ' && c < 127; };
  if (!token_.empty() &&
      (token_.size() < shortest_token || !std::ranges::all_of(token_, is_plain))) {
    throw OptionError(
        fmt::format("the token must have at least {} letters, digits or signs, and no space. "
                    "`openssl rand -hex 32` makes one",
                    shortest_token));
  }
  // cpp-httplib does the same to every header.
  token_ = httplib::decode_path_component(token_);
  for (const std::string& name : options.allowed_hosts) allowed_.push_back(name_in(name));
  if (loopback_) return;
  std::array<char, 256> machine{};
  ::gethostname(machine.data(), machine.size() - 1);
  allowed_.insert(allowed_.end(), {lower_case(options.host), lower_case(machine.data())});
}

bool Guard::is_own(const std::string& name) const {
  return names_loopback(name) || (!loopback_ && is_address(name)) ||
         std::ranges::count(allowed_, name) > 0;
}

void Guard::check_caller(const std::string& host, const std::string& origin) const {
  if (!is_own(name_in(host))) {
    throw Refusal(403,
                  "the Host header does not name this server. To call it by another name, start "
                  "it with ‹allow_host› and a token"_marked);
  }
  if (origin.empty()) return;
  const std::size_t scheme = origin.find("://");
  const std::string page = scheme == origin.npos ? "" : lower_case(origin.substr(scheme + 3));
  // A proxy may pass on another Host than the browser called.
  if (page != lower_case(host) && std::ranges::count(allowed_, name_in(page)) == 0)
    throw Refusal(403, "the Origin header is another site's. Only this server's own page may ask");
}

void Guard::check_token(const std::string& authorization) const {
  if (token_.empty()) return;
  constexpr std::string_view scheme = "bearer ";
  if (!lower_case(authorization).starts_with(scheme))
    throw Refusal(401, "the token is missing. Send it in the header `Authorization: Bearer TOKEN`");
  const std::string_view given = std::string_view(authorization).substr(scheme.size());
  // In a time that does not tell how much of it was right.
  volatile std::size_t difference = given.size() ^ token_.size();
  for (std::size_t i = 0; i < given.size(); ++i)
    difference = difference | static_cast<unsigned char>(given[i] ^ token_[i % token_.size()]);
  if (difference != 0) throw Refusal(401, "the token is wrong");
}

}  // namespace coverset::serve
