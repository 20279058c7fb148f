#include "encoders/feature_store.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <system_error>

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
  std::string text = fmt::format("{} {} {}{}", decoding_version, encoder.weights,
                                 encoder.preprocessing, encoder.int8 ? " int8" : "");
  for (const auto [own, inner] : encoder.parts) text += fmt::format(" {}+{}", own, inner);
  return text;
}

/// A key's fingerprint, and a fingerprint's key.
FeatureKey mixed(FeatureKey key, std::span<const float> values) {
  const FeatureKey hash = key_of(XXH3_128bits(values.data(), values.size_bytes()));
  return {key.high ^ hash.high, key.low ^ hash.low};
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
    : width_(width), journal_(output.string() + ".partial"), values_(output) {
  // It holds features, which are patient data.
  lock_ = ::open(journal_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);
  if (lock_ < 0)
    fail<Error>("{}: cannot write it: {}", journal_.string(),
                std::generic_category().message(errno));
  try {
    // Some network disks have no locks, and there it goes without.
    if (::flock(lock_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
      fail<Error>(
          "{}: another run of embed is writing it. Wait for that to end, or give another output",
          output.string());
    read_output(output);
    read_journal();
  } catch (...) {
    ::close(lock_);
    throw;
  }
  std::ranges::sort(entries_, {}, &Entry::key);
}

FeatureStore::~FeatureStore() {
  std::error_code ignored;
  if (finished_ || fs::is_empty(journal_, ignored)) fs::remove(journal_, ignored);
  ::close(lock_);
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
  std::ifstream file(journal_, std::ios::binary);
  FeatureKey fingerprint;
  std::vector<float> values(width_);
  std::uintmax_t whole = 0;
  while (file.read(reinterpret_cast<char*>(&fingerprint), sizeof fingerprint) &&
         file.read(reinterpret_cast<char*>(values.data()),
                   static_cast<std::streamsize>(width_ * sizeof(float)))) {
    remember(fingerprint, values);
    whole += sizeof fingerprint + width_ * sizeof(float);
  }
  fs::resize_file(journal_, whole);
}

const FeatureStore::Entry* FeatureStore::find(FeatureKey key) const {
  const auto found = std::ranges::lower_bound(entries_, key, {}, &Entry::key);
  return found != entries_.end() && found->key == key ? &*found : nullptr;
}

std::string FeatureStore::fetch(FeatureKey key, std::span<float> out,
                                const std::function<std::vector<float>()>& make) {
  const Entry* const entry = find(key);
  if (entry) {
    values_.read(entry->row * out.size_bytes(), std::as_writable_bytes(out));
    ++reused_;
  } else {
    std::ranges::copy(make(), out.begin());
  }
  const FeatureKey fingerprint = mixed(key, out);
  if (!entry) {
    std::string record(reinterpret_cast<const char*>(&fingerprint), sizeof fingerprint);
    record.append(reinterpret_cast<const char*>(out.data()), out.size_bytes());
    const std::scoped_lock lock(mutex_);
    append_to_file(journal_, record);
  }
  return fmt::format("{:016x}{:016x}", fingerprint.high, fingerprint.low);
}

}  // namespace coverset
