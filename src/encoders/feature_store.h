#pragma once

#include <atomic>
#include <compare>
#include <cstdint>
#include <filesystem>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "base/growing_file.h"
#include "coverset/images.h"

namespace coverset {

/// A hash of everything that decides an image's features.
struct FeatureKey {
  std::uint64_t high = 0;
  std::uint64_t low = 0;

  static FeatureKey of(const std::filesystem::path& file, const EncoderIdentity& encoder);
  static FeatureKey of(const Pixels& image, const EncoderIdentity& encoder);
  /// For a part or an altered copy of the file.
  FeatureKey with(std::string_view detail) const;
  auto operator<=>(const FeatureKey&) const = default;
};

/// Features that need not be made again: those in an earlier output, and those in the journal
/// beside it, to which each new one is added. Safe among threads.
///
/// A row is stored with its fingerprint, which is its key XOR a hash of its values. So a row that
/// was torn or edited comes back under a key that no image has.
class FeatureStore {
 public:
  /// Throws Error if another process has the journal.
  FeatureStore(const std::filesystem::path& output, std::size_t width);
  ~FeatureStore();
  FeatureStore(const FeatureStore&) = delete;
  FeatureStore& operator=(const FeatureStore&) = delete;

  /// Each gives the row's fingerprint. The first fills `out`, if the store has that key.
  std::optional<std::string> fetch(FeatureKey key, std::span<float> out);
  std::string add(FeatureKey key, std::span<const float> values);
  std::size_t reused() const { return reused_; }

  /// Once the output is safe, so that the journal can go.
  void finish() { finished_ = true; }

 private:
  struct Entry {
    FeatureKey key;
    std::size_t row;
  };
  const Entry* find(FeatureKey key) const;
  void remember(FeatureKey fingerprint, std::span<const float> values);
  void read_output(const std::filesystem::path& output);
  void read_journal();

  std::size_t width_;
  Spool values_;
  std::filesystem::path journal_path_;
  GrowingFile journal_;
  std::vector<Entry> entries_;  // Sorted by key.
  std::mutex mutex_;
  std::atomic<std::size_t> reused_ = 0;
  bool finished_ = false;
};

}  // namespace coverset
