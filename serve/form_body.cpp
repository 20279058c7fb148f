#include "form_body.h"

#include <fmt/format.h>
#include <re2/re2.h>
#include <boost/algorithm/string/predicate.hpp>

#include <algorithm>
#include <cstring>
#include <optional>

#include "coverset/limits.h"
#include "refusal.h"

namespace coverset::serve {
namespace {

/// The value of one of a header's `name=value` parameters.
std::optional<std::string> parameter(std::string_view header, std::string_view name) {
  static const RE2 next(R"re([^;]*;\s*([^\s=;]+)\s*=\s*(?:"((?:[^"\\]|\\.)*)"|([^\s;]*)))re",
                        RE2::Latin1);
  static const RE2 escaped(R"(\\(["\\]))", RE2::Latin1);
  re2::StringPiece rest(header.data(), header.size());
  for (std::string key, quoted, bare; RE2::Consume(&rest, next, &key, &quoted, &bare);) {
    if (!boost::iequals(key, name)) continue;
    RE2::GlobalReplace(&quoted, escaped, R"(\1)");
    return quoted + bare;
  }
  return std::nullopt;
}

/// `escape` captures what stands before an escape, and then its two digits.
std::string unescaped(std::string_view text, const RE2& escape) {
  re2::StringPiece rest(text.data(), text.size());
  std::string whole;
  int code = 0;
  for (std::string before; RE2::Consume(&rest, escape, &before, RE2::Hex(&code));)
    (whole += before) += static_cast<char>(code);
  return whole.append(rest.data(), rest.size());
}

std::string file_name_in(std::string_view disposition) {
  static const RE2 any("(?s)(.*?)%([[:xdigit:]]{2})", RE2::Latin1);
  // Browsers and curl escape only these three, so any other percent sign is the name's own.
  static const RE2 quote_or_newline("(?s)(.*?)%(22|0D|0A)", RE2::Latin1);
  static const RE2 in_utf8("(?i)utf-8'[^']*'(.+)", RE2::Latin1);
  if (std::string name;
      RE2::FullMatch(parameter(disposition, "filename*").value_or(""), in_utf8, &name))
    return unescaped(name, any);
  return unescaped(parameter(disposition, "filename").value_or(""), quote_or_newline);
}

void check_length(const std::string& text) {
  if (text.size() <= limits::text_length) return;
  throw Refusal(
      400, fmt::format("a file's name, a `group` or a `source` passes the limit of {} characters",
                       limits::text_length));
}

}  // namespace

bool FormBody::is_meant_by(std::string_view content_type) {
  return boost::istarts_with(content_type, "multipart/form-data");
}

FormBody::FormBody(std::string_view content_type, ArrayBody* arrays) : arrays_(arrays) {
  constexpr std::size_t longest_boundary = 200;
  if (!is_meant_by(content_type))
    throw Refusal(415, "send the image as a multipart file named `image`");
  const std::string boundary = parameter(content_type, "boundary").value_or("");
  if (boundary.empty() || boundary.size() > longest_boundary)
    throw Refusal(400, fmt::format("the Content-Type needs a boundary of 1 to {} characters",
                                   longest_boundary));
  delimiter_ = "\r\n--" + boundary;
}

void FormBody::add(std::string_view bytes) {
  read_ += bytes.size();
  if (place_ == Place::epilogue) return;
  std::string_view rest = pending_ += bytes;
  while (place_ != Place::epilogue &&
         (place_ == Place::heading ? take_heading(rest) : take_content(rest))) {
  }
  pending_.erase(0, pending_.size() - rest.size());
}

std::size_t FormBody::memory() const {
  return std::max(read_, has_arrays() ? arrays_->memory() : 0);
}

bool FormBody::take_content(std::string_view& rest) {
  const auto* const found = static_cast<const char*>(
      ::memmem(rest.data(), rest.size(), delimiter_.data(), delimiter_.size()));
  // The last bytes may be the start of a delimiter.
  const std::string_view content = rest.substr(
      0, found ? found - rest.data() : rest.size() - std::min(rest.size(), delimiter_.size()));
  if (has_arrays()) {
    arrays_->add(content);
  } else if (place_ == Place::content) {
    field_ ? check_length(*field_ += content) : form_.files.append(content);
  }
  rest.remove_prefix(content.size() + (found ? delimiter_.size() : 0));
  if (found) place_ = Place::heading;
  return found != nullptr;
}

bool FormBody::take_heading(std::string_view& rest) {
  constexpr std::string_view blank_line = "\r\n\r\n";
  if (rest.starts_with("--")) {
    place_ = Place::epilogue;
    return true;
  }
  const std::size_t end = rest.find(blank_line, searched_);
  if (std::min(end, rest.size()) > most_heading_bytes)
    throw Refusal(400, fmt::format("the headers of a part of the form pass the limit of {} bytes",
                                   most_heading_bytes));
  if (end == rest.npos) {
    searched_ = rest.size() - std::min(rest.size(), blank_line.size());
    return false;
  }
  start_part(rest.substr(0, end));
  rest.remove_prefix(end + blank_line.size());
  searched_ = 0;
  place_ = Place::content;
  return true;
}

void FormBody::start_part(std::string_view heading) {
  static const RE2 line(R"((?i)\r\ncontent-disposition:([^\r]*))", RE2::Latin1);
  std::string disposition;
  RE2::PartialMatch({heading.data(), heading.size()}, line, &disposition);
  const std::string name = parameter(disposition, "name").value_or("");
  auto* const names = name == "group" ? &form_.groups : name == "source" ? &form_.sources : nullptr;
  const bool is_array = arrays_ != nullptr && arrays_->takes(name);
  const bool has_images = form_.files.size() + form_.groups.size() + form_.sources.size() > 0;
  if (is_array ? has_images : has_arrays() || (names == nullptr && name != "image"))
    throw Refusal(
        400,
        fmt::format(
            "the request has the field {:?}, and may have only `image`, `group` and "
            "`source`{}",
            name.substr(0, 100),
            arrays_ ? ", or only the .npy files `features`, `ids`, `groups` and `sources`" : ""));
  if (is_array) return arrays_->start(name);
  if ((names ? names->size() : form_.files.size()) == most_images)
    throw Refusal(413, fmt::format("the request passes the limit of {} images. Send it in parts",
                                   most_images));
  field_ = names ? &names->emplace_back() : nullptr;
  if (names) return;
  const std::string file = file_name_in(disposition);
  check_length(file);
  form_.files.add(file.empty() ? std::to_string(form_.files.size()) : file);
}

ImageForm& FormBody::finish() {
  if (place_ != Place::epilogue)
    throw Refusal(400, "the request's form ends before its last boundary");
  if (form_.files.size() == 0 && !has_arrays())
    throw Refusal(400, "the request has no file named `image`");
  return form_;
}

}  // namespace coverset::serve
