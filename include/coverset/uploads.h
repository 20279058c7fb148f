#pragma once

#include <cstddef>
#include <filesystem>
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

}  // namespace coverset
