#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "coverset/comparison.h"
#include "coverset/expert.h"
#include "coverset/images.h"
#include "coverset/monitoring.h"
#include "coverset/notices.h"

// The way from any input to a predictor, with every check. deployment.h goes on to the answers.
namespace coverset {

/// Any input, and how to read it.
struct Data {
  /// A path to anything that docs/reference/data.md lists, a list of files, images or rows in
  /// memory, or a list that was made already.
  std::variant<std::filesystem::path, std::vector<std::filesystem::path>, std::vector<Pixels>,
               Array, std::shared_ptr<const Dataset>, ImageList>
      input = {};
  Given given = {};
  ReadOptions read = {};  ///< Its `tile` is also the side at which slides are cut.
  ImageOptions images =
      {};  ///< Its `tiling` is not read: that is as fitted, but for `mpp` and `tile`.
  std::optional<double> mpp = {};

  std::vector<std::string> encoders = {};  ///< If empty: as fitted, or the default.
  std::optional<std::size_t> views = {};
  std::optional<Precision> precision = {};
  Device device = Device::cpu;
  std::filesystem::path prompts = {};
  /// Leaves the encoder open for the next call that asks for it.
  bool keep_encoder = false;
  bool is_piece = false;  ///< `divide` gave it, so the whole has been read and checked.
};

/// How a caller follows the work. Each part may be empty, and may be called from any thread.
struct Listener {
  std::function<void(const Notice&)> notice = {};
  Stages stages = {};
  /// Is told about how long a slow step will take.
  std::function<void(const std::string& activity, double seconds)> forecast = {};
};

namespace workflow {

/// Stored values, whole. Throws InputError for images.
Dataset read(const Data& data, const Listener& listener = {});

struct EmbedOptions {
  std::size_t augment = 0;  ///< If above 0, the target of `plan_copies`.
  std::uint64_t seed = 0;
};

/// The images' features.
Dataset embed(const Data& images, const EmbedOptions& options = {}, const Listener& listener = {});
/// The same as an .npz, for which only what is new or changed is encoded.
Embedded embed_to(const std::filesystem::path& output, const Data& images,
                  const EmbedOptions& options = {}, const Listener& listener = {});

/// Checks the whole list, and gives pieces of it that other processes can `embed`.
std::vector<Data> divide(const Data& images, const Listener& listener = {});

struct InputAccount {
  std::string origin;
  bool only_trains = false;
  Account account;
};

struct Fitting {
  Predictor predictor;
  std::shared_ptr<const Dataset> support;
  std::vector<InputAccount> inputs = {};
};

/// With experts, it fits an ensemble of them. What it can refuse, it refuses before it encodes.
Fitting fit(const Data& support, FitOptions options = {}, std::span<const Expert> experts = {},
            const Listener& listener = {});

/// It only refers to the inputs, which may hold images in memory.
struct FitInputs {
  using List = std::vector<std::reference_wrapper<const Data>>;
  List support;
  List train_only = {};  ///< See `fit_with_train_only`.
};

/// The same for several inputs. Each takes those of its reading options that suit it, and the
/// first has the prompts. Images get the encoder of any stored features.
Fitting fit_inputs(const FitInputs& inputs, FitOptions options = {},
                   std::span<const Expert> experts = {}, const Listener& listener = {});

/// What must be said before anything else about a predictor.
std::vector<Notice> weaknesses(const Summary& summary);

struct ExpertTraining {
  TrainedExpert trained;  ///< Its `held_back` counts among all of the input's rows.
  Dataset held_back;
};

/// `labelled.given.source` names the expert, and picks its rows if they name their sources. Without
/// that it is named after those or, failing that, is `fallback_name`.
ExpertTraining train_expert(Data labelled, const std::string& fallback_name,
                            const ExpertOptions& options = {},
                            const std::function<void(const Epoch&)>& watch = {},
                            const Listener& listener = {});

/// `tests` is empty, or has fixed test rows for each of `labelled`.
Comparison compare(std::span<const Data> labelled, std::span<const Data> tests,
                   const CompareOptions& options = {}, const Listener& listener = {});

/// Tests a log that a Deployment wrote. `labels.labels` may name a table of ids and true labels.
Monitoring monitor(const Predictor& predictor, const std::filesystem::path& log,
                   const ReadOptions& labels = {}, const Listener& listener = {});
/// The same, with coverage from the labelled table of an `audit` alone, which is its `labels`.
Monitoring monitor_audited(const Predictor& predictor, const std::filesystem::path& log,
                           const ReadOptions& audit, const ReadOptions& labels = {},
                           const Listener& listener = {});

}  // namespace workflow
}  // namespace coverset
