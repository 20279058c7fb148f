#include "solvers/experts/training.h"

#include <map>
#include <ranges>

#include "base/blas.h"
#include "base/checkpoint.h"
#include "base/draws.h"
#include "base/fail.h"
#include "base/vectors.h"
#include "coverset/limits.h"
#include "data/rows.h"
#include "solvers/arrays.h"
#include "solvers/experts/descent.h"

namespace coverset {
namespace {

/// They stand in for its folders, which are of no use at another site.
std::vector<std::string> names_in(const EncoderIdentity& encoder) {
  std::vector<std::string> names;
  for (const auto name : std::views::split(encoder.name, EncoderIdentity::name_separator))
    names.emplace_back(name.begin(), name.end());
  return names;
}

constexpr std::size_t batch_rows = 32;

struct Examples {
  Matrix<float> rows;
  std::vector<std::int32_t> labels;
};

/// Each augmented copy whose parent trains, with that parent.
std::vector<std::pair<std::size_t, std::size_t>> usable_copies(const ExpertRows& expert_rows) {
  const auto& [schema, rows] = expert_rows.dataset;
  const auto& values = rows.augmented.values;
  const auto& parents = rows.augmented.parents;
  if (parents.empty()) return {};
  const Schema of_copies{.origin = schema.origin + ": its augmented copies", .width = schema.width};
  const Rows copies{.values = values, .ids = parents};
  check_shape(of_copies, copies);
  check_values(of_copies, copies);

  std::map<std::string, std::size_t> uses;
  for (std::size_t i = 0; i < rows.size(); ++i) ++uses[rows.id(i)];
  std::multimap<std::string, std::size_t> children;
  for (std::size_t k = 0; k < parents.size(); ++k) children.emplace(parents[k], k);
  std::vector<std::pair<std::size_t, std::size_t>> usable;
  for (const std::size_t i : expert_rows.training) {
    for (auto [child, end] = children.equal_range(rows.id(i)); child != end; ++child) {
      if (uses[rows.id(i)] > 1)
        fail(
            "{}: another row has the same id, so its augmented copies cannot be traced to their "
            "original",
            locate(schema, rows, i));
      usable.emplace_back(child->second, i);
    }
  }
  return usable;
}

/// The training and the validation examples, as unit rows. Fills in the summary's classes and
/// counts.
std::pair<Examples, Examples> examples_of(const ExpertRows& expert_rows, ExpertSummary& summary) {
  std::map<std::int32_t, std::int32_t> own_labels;
  for (const std::size_t i : expert_rows.training) own_labels[expert_rows.labels[i]];
  for (auto& [label, own] : own_labels) {
    own = static_cast<std::int32_t>(summary.classes.size());
    summary.classes.push_back(expert_rows.classes[label]);
  }
  summary.rows = summary.copies = std::vector<std::size_t>(own_labels.size());

  Examples training;
  for (const std::size_t i : expert_rows.training)
    ++summary.rows[training.labels.emplace_back(own_labels[expert_rows.labels[i]])];
  std::vector<std::size_t> copies;
  for (const auto& [copy, parent] : usable_copies(expert_rows)) {
    copies.push_back(copy);
    ++summary.copies[training.labels.emplace_back(own_labels[expert_rows.labels[parent]])];
  }
  const Rows& all = expert_rows.dataset.rows;
  training.rows = unit_rows<float>(
      stacked(pick(all.values, expert_rows.training), pick(all.augmented.values, copies)));

  std::vector<std::size_t> known = expert_rows.validation;
  std::erase_if(known, [&](std::size_t i) { return !own_labels.contains(expert_rows.labels[i]); });
  Examples validation{unit_rows<float>(pick(all.values, known)), {}};
  for (const std::size_t i : known) validation.labels.push_back(own_labels[expert_rows.labels[i]]);
  summary.validation_rows = known.size();
  return {std::move(training), std::move(validation)};
}

/// Unit features vary too little for the schedule to learn from.
class Standardiser {
 public:
  explicit Standardiser(const Matrix<float>& rows) {
    const auto count = static_cast<double>(rows.rows());
    Eigen::ArrayXd sums = Eigen::ArrayXd::Zero(std::ssize(rows.row(0)));
    Eigen::ArrayXd squares = sums;
    for (std::size_t i = 0; i < rows.rows(); ++i) {
      for (Eigen::Index k = 0; const double value : rows.row(i)) {
        sums[k] += value;
        squares[k++] += value * value;
      }
    }
    const Eigen::ArrayXd variances = (squares / count - (sums / count).square()).max(0);
    means_ = (sums / count).cast<float>();
    // A column that is almost constant here must not explode at another site.
    scales_ = variances.max(0.01 * variances.mean() + 1e-18).rsqrt().cast<float>();
  }

  void apply(Matrix<float>& rows) const {
    for (std::size_t i = 0; i < rows.rows(); ++i)
      as_array(rows.row(i)) = (as_array(rows.row(i)) - means_) * scales_;
  }

  /// The means of a small site would give its rows away, so they are not stored on their own.
  void fold_into(Network& network) const {
    for (std::size_t h = 0; h < Network::units; ++h) {
      auto weights = as_array(network.hidden.row(h));
      weights *= scales_;
      network.hidden_bias(0, h) -=
          static_cast<float>((weights.cast<double>() * means_.cast<double>()).sum());
    }
  }

 private:
  Eigen::ArrayXf means_;
  Eigen::ArrayXf scales_;
};

/// Uniform within 1 / sqrt(inputs). The key comes from the rows, so that a reader of the expert
/// cannot take these off its weights and be left with sums of rows.
Network first_network(std::size_t width, std::size_t classes, std::uint64_t key) {
  Network network = empty_network(width, classes);
  std::uint64_t item = 0;
  const auto fill = [&](Matrix<float>& part, std::size_t inputs) {
    const double bound = 1 / std::sqrt(static_cast<double>(inputs));
    for (float& value : part.flat()) {
      const auto bits = static_cast<double>(random_bits(item++, key, Purpose::first_weights) >> 11);
      value = static_cast<float>(bound * (bits * 0x1p-52 - 1));
    }
  };
  fill(network.hidden, width);
  fill(network.hidden_bias, width);
  fill(network.output, Network::units);
  fill(network.output_bias, Network::units);
  return network;
}

/// One pass in a random order. Returns the mean cross-entropy, taken as it goes.
double run_epoch(const Examples& examples, std::uint64_t key, Descent& descent) {
  const std::vector<std::size_t> order = shuffled(examples.labels.size(), key, Purpose::batches);
  double loss = 0;
  for (std::size_t first = 0; first < order.size(); first += batch_rows) {
    const auto batch = std::span(order).subspan(first, std::min(batch_rows, order.size() - first));
    loss += static_cast<double>(batch.size()) *
            descent.step(pick(examples.rows, batch), pick(examples.labels, batch));
  }
  return loss / static_cast<double>(order.size());
}

void validate_on(const Examples& examples, const Network& network, Epoch& epoch) {
  if (examples.labels.empty()) return;
  Backprop pass;
  const Matrix<double>& log_p = pass.log_probabilities(network, examples.rows);
  double loss = 0;
  double right = 0;
  for (std::size_t i = 0; const std::int32_t label : examples.labels) {
    loss -= log_p(i, label);
    if (index_of_largest(log_p.row(i++)) == label) ++right;
  }
  epoch.validation_loss = loss / static_cast<double>(log_p.rows());
  epoch.validation_accuracy = right / static_cast<double>(log_p.rows());
}

}  // namespace

void ExpertOptions::validate() const {
  if (epochs == 0 || epochs > limits::epochs)
    fail<OptionError>("epochs is {}; it must be from 1 to {}", epochs, limits::epochs);
  if (!(rate > 0) || std::isinf(rate))
    fail<OptionError>("the learning rate is {}; it must be a number above 0", rate);
  if (!(held_share >= 0 && held_share < 1))
    fail<OptionError>("the held share is {}; it must be from 0 to below 1", held_share);
  Alpha(alpha).validate(Guarantee::marginal);
  if (alpha != ExpertOptions{}.alpha && loss != Loss::conftr)
    fail<OptionError>("alpha is {}; only the conftr loss has one", alpha);
}

bool ExpertRows::has_two_classes() const {
  return std::ranges::any_of(training,
                             [&](std::size_t i) { return labels[i] != labels[training[0]]; });
}

Expert train(const ExpertRows& expert_rows, const std::string& source, const ExpertOptions& options,
             const std::function<void(const Epoch&)>& watch) {
  const Schema& schema = expert_rows.dataset.schema;
  if (!expert_rows.has_two_classes()) {
    fail("{}: the {} rows that are left to train the expert of '{}' hold fewer than two classes",
         schema.origin, expert_rows.training.size(), source);
  }
  Expert expert;
  ExpertSummary& summary = expert.summary;
  summary.source = source;
  summary.options = options;
  summary.width = schema.width;
  summary.encoder = schema.encoder;
  if (summary.encoder) {
    summary.encoder->locations = names_in(*summary.encoder);
    summary.encoder->commits = {};
  }

  auto [training, validation] = examples_of(expert_rows, summary);
  const std::uint64_t key = random_bits(training.rows.flat(), options.seed, Purpose::first_weights);
  const Standardiser standardiser(training.rows);
  standardiser.apply(training.rows);
  standardiser.apply(validation.rows);

  // A guess costs log C, and a sound run never does much worse.
  const double diverged = 10 * std::log(static_cast<double>(summary.classes.size()));
  const blas::SingleThreaded once_for_all_steps;
  Descent descent(first_network(schema.width, summary.classes.size(), key), options);
  for (std::size_t number = 1; number <= options.epochs; ++number) {
    checkpoint();
    Epoch epoch{number,
                run_epoch(training, random_bits(number, options.seed, Purpose::batches), descent)};
    validate_on(validation, descent.network, epoch);
    if (!(epoch.training_loss < diverged) || !std::isfinite(epoch.validation_loss.value_or(0))) {
      fail("{}: training the expert of '{}' diverged in epoch {}. Train it with a ‹rate› below {}",
           schema.origin, source, number, options.rate);
    }
    if (watch) watch(epoch);
    summary.last = epoch;
  }
  expert.network = std::move(descent.network);
  standardiser.fold_into(expert.network);
  return expert;
}

}  // namespace coverset
