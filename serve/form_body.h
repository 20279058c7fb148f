#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "array_body.h"
#include "coverset/uploads.h"

namespace coverset::serve {

/// The files of a request, and its `group` and `source`: none, one for all, or one for each file.
struct ImageForm {
  Uploads files;
  std::vector<std::string> groups;
  std::vector<std::string> sources;
};

/// Reads multipart/form-data as it arrives, and throws a Refusal that gives the cause.
/// cpp-httplib's reader cuts a file's name at `=` and `;`, decodes its percent signs, and takes
/// quadratic time over a body with no boundary.
class FormBody {
 public:
  static bool is_meant_by(std::string_view content_type);

  /// With `arrays`, the form may hold those in place of images.
  explicit FormBody(std::string_view content_type, ArrayBody* arrays = nullptr);

  void add(std::string_view bytes);
  /// What it holds so far.
  std::size_t memory() const;
  ImageForm& finish();

 private:
  enum class Place { preamble, heading, content, epilogue };

  /// Each takes what it can from the start of `rest`. False if it needs more bytes.
  bool take_content(std::string_view& rest);
  bool take_heading(std::string_view& rest);
  void start_part(std::string_view heading);

  bool has_arrays() const { return arrays_ != nullptr && !arrays_->empty(); }

  ArrayBody* arrays_;
  std::size_t read_ = 0;
  std::string delimiter_;
  std::string pending_ = "\r\n";  // The first delimiter needs no line before it.
  Place place_ = Place::preamble;
  std::size_t searched_ = 0;      // Of the heading in hand.
  std::string* field_ = nullptr;  // Null while the part is a file.
  ImageForm form_;
};

}  // namespace coverset::serve
