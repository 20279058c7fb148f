#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "coverset/formats.h"

namespace coverset {

/// Image files that arrive as bytes. They stay in memory, and go with this object.
class Uploads {
 public:
  Uploads() = default;
  ~Uploads();
  Uploads(const Uploads&) = delete;
  Uploads& operator=(const Uploads&) = delete;

  /// Starts another file. Its name is only its id, and never a path.
  void add(std::string name);
  /// To the last file.
  void append(std::string_view bytes);
  std::size_t size() const { return files_.size(); }

  /// With their surveys. Call it after the last `append`. Throws InputError for a whole slide.
  ImageList images();
  /// A small JPEG of the first. Empty if it cannot be read.
  std::string thumbnail();

 private:
  struct File {
    std::string name;
    int descriptor;
  };
  std::vector<File> files_;
  std::filesystem::path folder_;
  ImageList list_;
};

/// An .npy file that arrives as bytes. It throws InputError, which starts with `origin`, as soon as
/// the bytes show that they are damaged.
class UploadedArray {
 public:
  static bool could_start_with(std::string_view bytes);

  explicit UploadedArray(std::string origin) : origin_(std::move(origin)) {}

  void append(std::string_view bytes);
  /// Nothing until the header has come.
  const std::optional<std::vector<std::size_t>>& shape() const { return shape_; }
  /// Of the bytes so far, or of their numbers as floats if that is more.
  std::size_t memory() const;

  // After the last `append`.
  Matrix<float> matrix() const;  ///< The shape must be rows x width.
  std::vector<std::string> texts() const;

 private:
  std::string origin_;
  std::string bytes_;
  std::optional<std::vector<std::size_t>> shape_;
  std::size_t item_size_ = sizeof(float);
  std::size_t whole_size_ = 0;
};

}  // namespace coverset
