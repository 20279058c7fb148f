#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "coverset/deployment.h"
#include "coverset/split.h"
#include "server.h"

namespace coverset::cli {

enum ExitStatus : int { done = 0, failed = 1, bad_usage = 2, alarmed = 3 };

/// The options of every command. Each command reads the ones that it offers.
struct Arguments {
  std::filesystem::path predictor;
  std::filesystem::path data;
  std::filesystem::path output;
  std::filesystem::path report;
  std::filesystem::path suspects;
  std::string alpha;
  std::string prevalence;
  std::vector<std::string> outcomes;
  Data reading;  ///< All but its input.
  DeployOptions deploy;
  Evidence evidence;
  FitOptions fit;
  std::vector<std::filesystem::path> inputs;  ///< Of `fit` and `compare`.
  std::vector<std::filesystem::path> train_only;
  std::vector<std::filesystem::path> tests;
  CompareOptions compare;
  std::vector<std::filesystem::path> experts;
  ExpertOptions expert;
  std::filesystem::path held_out;
  std::vector<std::filesystem::path> explain;
  std::filesystem::path audit;
  std::filesystem::path from;
  std::vector<std::string> classes;
  std::string parts;
  SplitOptions split;
  serve::ServerOptions server;
  std::filesystem::path token_file;
  std::size_t augment = 0;
  bool independent_groups = false;
  bool json = false;
  bool thumbnails = false;
  std::size_t threads = 0;  ///< 0 is every core.
  std::uint64_t seed = 0;
  bool quiet = false;

  Data data_at(const std::filesystem::path& path) const {
    Data result = reading;
    result.input = path;
    result.keep_encoder = !explain.empty();  // The support set and the new rows share it.
    return result;
  }

  std::vector<Data> data_at_each(const std::vector<std::filesystem::path>& paths) const {
    std::vector<Data> all;
    all.reserve(paths.size());
    for (const auto& path : paths) all.push_back(data_at(path));
    return all;
  }
};

/// The predictor, with the options of `predict`, `evaluate` and `serve`.
Deployment deploy(const Arguments& arguments, const Listener& listener);

using Command = void (*)(const Arguments&, const Listener&);

void run_split(const Arguments& arguments, const Listener& listener);
void run_serve(const Arguments& arguments, const Listener& listener);
void run_monitor(const Arguments& arguments, const Listener& listener);
void run_label(const Arguments& arguments, const Listener& listener);
void run_audit(const Arguments& arguments, const Listener& listener);
void run_fit(const Arguments& arguments, const Listener& listener);
void run_predict(const Arguments& arguments, const Listener& listener);
void run_evaluate(const Arguments& arguments, const Listener& listener);
void run_inspect(const Arguments& arguments, const Listener& listener);
void run_embed(const Arguments& arguments, const Listener& listener);
void run_compare(const Arguments& arguments, const Listener& listener);
void run_expert_train(const Arguments& arguments, const Listener& listener);

/// Calls `run` with the chosen command, unless the line asks for help or is wrong.
ExitStatus parse(int count, char** words,
                 const std::function<ExitStatus(Command, const Arguments&)>& run);

}  // namespace coverset::cli
