#include "encoders/feature_store.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>

#include "arrays/npz_reader.h"
#include "base/fail.h"
#include "base/text.h"
#include "encoders/hash_file.h"

namespace coverset {
namespace {

namespace fs = std::filesystem;

/// Raise it whenever the same file would be decoded, tiled or resampled to other pixels.
constexpr int decoding_version = 2;

FeatureKey key_of(XXH128_hash_t hash) { return {hash.high64, hash.low64}; }

std::string encoding_text(const EncoderIdentity& encoder) {
  std::string text =
      fmt::format("{} {} {}", decoding_version, encoder.weights, encoder.preprocessing);
  if (encoder.is_rounded()) text += fmt::format(" {}", encoder.precision());
  for (const auto [own, inner, pooled] : encoder.parts)
    text += fmt::format(" {}+{}{}", own, inner, pooled ? " pooled" : "");
  return text;
}

/// A key's fingerprint, and a fingerprint's key.
FeatureKey mixed(FeatureKey key, std::span<const float> values) {
  const FeatureKey hash = key_of(XXH3_128bits(values.data(), values.size_bytes()));
  return {key.high ^ hash.high, key.low ^ hash.low};
}

std::string text_of(FeatureKey fingerprint) {
  return fmt::format("{:016x}{:016x}", fingerprint.high, fingerprint.low);
}

FeatureKey parse_fingerprint(std::string text) {
  text.resize(32);
  FeatureKey key;
  std::from_chars(text.data(), text.data() + 16, key.high, 16);
  std::from_chars(text.data() + 16, text.data() + 32, key.low, 16);
  return key;
}

}  // namespace

FeatureKey FeatureKey::of(const fs::path& file, const EncoderIdentity& encoder) {
  std::vector<fs::path> parts;
  if (const fs::path folder = fs::path(file).replace_extension();
      extension_of(file) == ".mrxs" && fs::is_directory(folder)) {
    parts.assign(fs::directory_iterator(folder), {});
    std::ranges::sort(parts);
  }
  parts.push_back(file);
  XXH3_state_t state;
  XXH3_128bits_reset(&state);
  for (const fs::path& part : parts) {
    if (!why_unreadable(part)) hash_file(part, state);
  }
  return key_of(XXH3_128bits_digest(&state)).with(encoding_text(encoder));
}

FeatureKey FeatureKey::of(const Pixels& image, const EncoderIdentity& encoder) {
  return key_of(XXH3_128bits(image.bytes.data(), image.bytes.size()))
      .with(fmt::format("{} {} {} {}", image.height, image.width, image.channels,
                        encoding_text(encoder)));
}

FeatureKey FeatureKey::with(std::string_view detail) const {
  const std::string text = fmt::format("{} {} {}", high, low, detail);
  return key_of(XXH3_128bits(text.data(), text.size()));
}

FeatureStore::FeatureStore(const fs::path& output, std::size_t width)
    : width_(width),
      values_(output),
      journal_path_(output.string() + ".partial"),
      journal_(journal_path_, O_RDWR | O_CREAT | O_NOFOLLOW) {
  // A disk with no locks goes without, since a record that two runs tore is only made again.
  if (journal_.lock(LOCK_EX | LOCK_NB) == GrowingFile::Lock::busy)
    fail<Error>(
        "{}: another run of embed is writing it. Wait for that to end, or give another output",
        output.string());
  read_output(output);
  read_journal();
  std::ranges::sort(entries_, {}, &Entry::key);
}

FeatureStore::~FeatureStore() {
  if (finished_ || journal_.size() == 0) ::unlink(journal_path_.c_str());
}

void FeatureStore::remember(FeatureKey fingerprint, std::span<const float> values) {
  entries_.push_back({mixed(fingerprint, values), entries_.size()});
  values_.append(std::as_bytes(values));
}

void FeatureStore::read_output(const fs::path& output) {
  try {
    const NpzReader file(output, "an .npz");
    for (const std::string prefix : {"", "augmented_"}) {
      ArrayReader features = file.array(prefix + "features");
      ArrayReader fingerprints = file.array(prefix + "fingerprints");
      const std::size_t rows = fingerprints.header().count();
      if (features.header().shape != std::vector{rows, width_}) return;
      std::vector<float> values(width_);
      for (std::size_t i = 0; i < rows; ++i) {
        features.read_numbers(std::span(values));
        remember(parse_fingerprint(fingerprints.read_texts(1)[0]), values);
      }
    }
  } catch (const InputError&) {
    return;  // What is absent or unreadable is only made again.
  }
}

void FeatureStore::read_journal() {
  FeatureKey fingerprint;
  std::vector<float> values(width_);
  const std::size_t record = sizeof fingerprint + width_ * sizeof(float);
  journal_.cut_to(journal_.size() / record * record);
  for (std::size_t start = 0; start < journal_.size(); start += record) {
    journal_.read(start, std::as_writable_bytes(std::span(&fingerprint, 1)));
    journal_.read(start + sizeof fingerprint, std::as_writable_bytes(std::span(values)));
    remember(fingerprint, values);
  }
}

const FeatureStore::Entry* FeatureStore::find(FeatureKey key) const {
  const auto found = std::ranges::lower_bound(entries_, key, {}, &Entry::key);
  return found != entries_.end() && found->key == key ? &*found : nullptr;
}

std::optional<std::string> FeatureStore::fetch(FeatureKey key, std::span<float> out) {
  const Entry* const entry = find(key);
  if (!entry) return std::nullopt;
  values_.read(entry->row * out.size_bytes(), std::as_writable_bytes(out));
  ++reused_;
  return text_of(mixed(key, out));
}

std::string FeatureStore::add(FeatureKey key, std::span<const float> values) {
  const FeatureKey fingerprint = mixed(key, values);
  std::string record(reinterpret_cast<const char*>(&fingerprint), sizeof fingerprint);
  record.append(reinterpret_cast<const char*>(values.data()), values.size_bytes());
  const std::scoped_lock lock(mutex_);
  journal_.append(record);
  journal_.commit();
  return text_of(fingerprint);
}

}  // namespace coverset
