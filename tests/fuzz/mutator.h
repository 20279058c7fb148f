#pragma once

#include <cstdint>
#include <initializer_list>
#include <random>
#include <string>

#include "fuzz/archive.h"

namespace coverset::fuzz {

/// Damages files in ways that know their structure, since most random bytes stop at a checksum.
class Mutator {
 public:
  explicit Mutator(std::uint64_t seed) : random_(seed) {}

  std::size_t below(std::size_t end) { return end == 0 ? 0 : random_() % end; }
  void change_bytes(std::string& bytes);
  void change_array(std::string& npy);
  void change_json(std::string& text);
  void change_member(Archive& archive);
  /// Of text with numbers, quotes and tags, such as XML.
  void change_markup(std::string& text);
  /// Of a little-endian TIFF.
  void change_tiff(std::string& bytes);

 private:
  template <class T>
  T one_of(std::initializer_list<T> choices) {
    return choices.begin()[below(choices.size())];
  }
  std::uint64_t awkward_size();

  std::mt19937_64 random_;
};

}  // namespace coverset::fuzz
