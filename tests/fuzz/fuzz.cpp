// Feeds damaged input to the readers that coverset wrote itself, and uses whatever loads. Anything
// but a coverset::Error fails the run. Usage: fuzz SAMPLES RUNS FIRST_SEED
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <map>

#include "coverset/error.h"
#include "coverset/threads.h"
#include "fuzz/kinds.h"

namespace coverset::fuzz {
namespace {

struct Tally {
  std::size_t tried = 0;
  std::size_t accepted = 0;
};

int run(const fs::path& samples, std::uint64_t runs, std::uint64_t first_seed) {
  const ThreadLimit one(1);
  const fs::path folder = fs::temp_directory_path() / fmt::format("coverset-fuzz-{}", ::getpid());
  fs::create_directories(folder);
  fmt::print(stderr, "After a crash, the input is in {}, named by its seed.\n", folder.string());
  std::vector<Kind> turns;
  for (const auto& kinds : {saved_kinds(folder), document_kinds(samples), request_kinds()}) {
    for (const Kind& kind : kinds) turns.insert(turns.end(), kind.share, kind);
  }
  std::map<std::string, Tally> tallies;
  for (std::uint64_t seed = first_seed; seed < first_seed + runs; ++seed) {
    Mutator mutator(seed);
    const Kind& kind = turns[seed % turns.size()];
    const fs::path path = folder / (std::to_string(seed) + kind.extension);
    kind.write_damaged(mutator, path);
    ::alarm(60);  // A hang is a failure too.
    try {
      ++tallies[kind.extension].tried;
      kind.use(path);
      ++tallies[kind.extension].accepted;
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): a refusal is a right answer.
    }
    fs::remove_all(path);
  }
  fs::remove_all(folder);
  bool stopped_early = false;
  for (const auto& [extension, tally] : tallies) {
    fmt::print("{}: {} damaged files, of which {} loaded and were used\n", extension, tally.tried,
               tally.accepted);
    // If none loaded, the damage never got past the first checks.
    stopped_early |= tally.tried >= 100 && tally.accepted == 0;
  }
  return stopped_early ? 1 : 0;
}

}  // namespace
}  // namespace coverset::fuzz

int main(int count, char** words) try {
  return count == 4 ? coverset::fuzz::run(words[1], std::stoull(words[2]), std::stoull(words[3]))
                    : 2;
} catch (const std::exception& error) {
  static_cast<void>(std::fputs(error.what(), stderr));
  return 1;
}
