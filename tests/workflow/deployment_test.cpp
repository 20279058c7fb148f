#include "coverset/deployment.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <thread>

namespace coverset {
namespace {

std::filesystem::path example(const std::string& name) {
  return COVERSET_SOURCE_DIR "/examples/fashion/" + name;
}

Deployment deployed(DeployOptions options = {}) {
  return Deployment(workflow::fit({example("support.npz")}).predictor, std::move(options));
}

TEST(Deployment, GivesEveryThreadTheSameAnswers) {
  const Deployment shared = deployed({.smooth = true});
  std::vector<Answers> found(6);
  {
    std::vector<std::jthread> threads;
    threads.reserve(found.size());
    for (Answers& own : found)
      threads.emplace_back([&] { own = shared.answer({example("test.npz")}); });
  }
  const Prediction expected =
      shared.predictor().predict(read_dataset(example("test.npz")), {.smooth = true});
  for (const Answers& own : found) EXPECT_EQ(own.prediction.p_values, expected.p_values);
}

TEST(Deployment, SoundsTheAlarmAsANoticeForAnArrayAndForItsParts) {
  const Deployment deployment = deployed();
  Matrix<float> strange = read_dataset(example("test.npz")).rows.values;
  for (float& value : strange.flat()) value = -value;
  std::vector<Notice> notices;
  const Listener listener{[&](const Notice& notice) { notices.push_back(notice); }};
  deployment.answer({Array{strange}}, listener);
  ASSERT_EQ(notices.size(), 1);
  EXPECT_EQ(notices[0].code, "shift");
  EXPECT_EQ(notices[0].severity, Severity::alarm);

  const MatrixView<float> rows = strange;
  const std::vector parts{
      deployment.answer_piece({Array{rows.slice(0, 7)}}).for_alarms(),
      deployment.answer_piece({Array{rows.slice(7, rows.rows - 7)}}).for_alarms()};
  deployment.conclude(parts, listener);
  ASSERT_EQ(notices.size(), 2);
  EXPECT_EQ(notices[1].text, notices[0].text);
}

TEST(Deployment, ItsTableHasNamedAndTypedColumns) {
  const Deployment deployment = deployed({.sets_only = true});
  const Answers answers = deployment.answer({example("test.npz")});
  const std::vector<FlatColumn> columns = flattened(deployment.table(answers, Form::csv));
  std::vector<std::string> names(columns.size());
  std::ranges::transform(columns, names.begin(), &FlatColumn::name);
  ASSERT_THAT(
      names, testing::ElementsAre("id", "prediction", "set", "size", "flags", "decision", "label"));
  const auto& sets = std::get<column::Texts>(columns[2].cells);
  ASSERT_EQ(sets.size(), 450);
  for (std::size_t i = 0; const std::int64_t size : std::get<column::Counts>(columns[3].cells))
    EXPECT_EQ(std::ranges::count(sets[i++], '|') + 1, size);
}

}  // namespace
}  // namespace coverset
