#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "arrays/npz_reader.h"
#include "arrays/npz_writer.h"
#include "base/fail.h"
#include "coverset/limits.h"

// A predictor, an expert or its record: a zip of KIND.json, .npy arrays and a checksum over both. A
// zip's own CRCs are renewed by any tool that edits it. This is not, though it is no signature.
// `for_each_array(visit)` calls visit(name, array) for each, in an order that is part of the
// format.
namespace coverset {

class Checksum {
 public:
  static constexpr const char* member = "checksum.txt";

  explicit Checksum(std::string_view json);
  void add(const Matrix<float>& array) { add(std::as_bytes(array.flat())); }
  template <class T>
  void add(const std::vector<T>& array) {
    add(std::as_bytes(std::span(array)));
  }
  std::string text() const { return fmt::format("{:016x}\n", hash_); }

 private:
  void add(std::span<const std::byte> bytes);
  std::uint64_t hash_;
};

template <class ForEachArray>
void write_sealed(const std::filesystem::path& path, Output output, const std::string& kind,
                  const std::string& json, const ForEachArray& for_each_array) {
  NpzWriter file(path, output);
  Checksum checksum(json);
  for_each_array([&](const std::string& name, const auto& array) {
    file.append(name, array);
    checksum.add(array);
  });
  file.add_member(kind + ".json", json);
  file.add_member(Checksum::member, checksum.text());
  file.commit();
}

class SealedReader {
 public:
  /// Throws InputError unless it is a zip with this kind's JSON.
  SealedReader(const std::filesystem::path& path, const std::string& kind);

  const std::string& json() const { return json_; }
  std::vector<std::string> array_names() const { return file_.array_names(); }

  /// Fills the arrays. False if the file was altered.
  template <class ForEachArray>
  bool read(const ForEachArray& for_each_array) const {
    Checksum checksum(json_);
    for_each_array([&](const std::string& name, auto& array) {
      read_array(name, array);
      checksum.add(array);
    });
    return read_text(Checksum::member) == checksum.text();
  }

 private:
  std::string read_text(const std::string& name) const;
  void read_array(const std::string& name, Matrix<float>& array) const {
    array = file_.matrix(name);
  }
  template <class T>
  void read_array(const std::string& name, std::vector<T>& array) const {
    ArrayReader reader = file_.array(name);
    if (reader.header().count() > limits::support_rows_by_classes)
      fail("{} is larger than coverset ever writes it, so the file is damaged", reader.where());
    array.resize(reader.header().count());
    reader.read_numbers(std::span(array));
  }

  NpzReader file_;
  std::string json_;
};

}  // namespace coverset
