// Parses the command line. CLI11 is slow to compile, so only this file includes it.
#include "console.h"
#include "fitting_commands.h"
#include "predictor_commands.h"

namespace coverset::cli {
namespace {

/// Puts the examples, which are kept as the usage text, before all else.
class ExamplesFirst final : public CLI::Formatter {
 public:
  ExamplesFirst() {
    column_width(34);
    label("POSITIONALS", "Arguments");
  }

  std::string make_help(const CLI::App* app, std::string name,
                        CLI::AppFormatMode mode) const override {
    const std::string help = Formatter::make_help(app, std::move(name), mode);
    return mode == CLI::AppFormatMode::Sub ? help : app->get_usage() + "\n\n" + help;
  }

  std::string make_usage(const CLI::App* app, std::string name) const override {
    for (const CLI::Option* const option : app->get_options()) {
      if (option->get_positional()) name += ' ' + option->get_name(true);
    }
    const bool has_commands = !app->get_subcommands({}).empty();
    return fmt::format("Usage: {}{} [options]\n", name, has_commands ? " COMMAND" : "");
  }
};

/// The innermost command that the line names.
const CLI::App* named_command(const CLI::App* app, std::string& name) {
  for (; !app->get_subcommands().empty(); name += ' ' + app->get_name())
    app = app->get_subcommands()[0];
  return app;
}

std::string describe_unknown(const CLI::App& app, const std::string& name, std::string word) {
  std::vector<std::string> known;
  if (word.starts_with('-')) {
    // Whatever follows may be a secret that was meant for another program.
    word = word.substr(0, word.find('='));
    for (const CLI::Option* const option : app.get_options()) {
      for (const std::string& own : option->get_lnames()) known.push_back("--" + own);
    }
    return fmt::format("`{}` has no option {}.{}", name, word, suggestion(word, known));
  }
  for (const CLI::App* const command : app.get_subcommands({}))
    known.push_back(command->get_name());
  if (known.empty())
    return fmt::format(
        "{:?} is one argument too many. Write a list with no spaces after its commas, and give "
        "several images as one folder or manifest.",
        word);
  return fmt::format("`{}` has no command {:?}.{}", name, word, suggestion(word, known));
}

void report_bad_usage(const CLI::App& program, const CLI::ParseError& error) {
  std::string name = program.get_name();
  const CLI::App& app = *named_command(&program, name);
  // A misspelt option is the cause of whatever else is missing.
  std::vector<std::string> unknown = program.remaining(true);
  std::ranges::stable_partition(unknown,
                                [](const std::string& word) { return word.starts_with('-'); });
  std::erase(unknown, "--");
  std::string text = unknown.empty() ? error.what() : describe_unknown(app, name, unknown[0]);
  if (unknown.empty() && error.get_name() == "ConversionError")
    text = fmt::format("{} is not a number", text.substr(text.find(": ") + 2));
  if (!text.ends_with('.') && !text.ends_with('?')) text += '.';
  report_error(fmt::format("{}\nRun `{} --help` to see examples and every option.", text, name));
}

}  // namespace

ExitStatus parse(int count, char** words,
                 const std::function<ExitStatus(Command, const Arguments&)>& run) {
  Arguments arguments;
  CLI::App app("coverset gives each image a prediction set: the labels that cannot be ruled out.",
               "coverset");
  app.formatter(std::make_shared<ExamplesFirst>());
  app.usage(
      "Examples:\n"
      "  coverset split labelled/ -o parts/\n"
      "  coverset fit parts/support.csv -o cells.cset\n"
      "  coverset evaluate cells.cset parts/test.csv --report report.html\n"
      "  coverset predict cells.cset new/");
  app.footer("coverset is research software, not a medical device.");
  app.set_help_flag("-h,--help", "Show this help. Each command has its own.")->group("Options");
  app.set_version_flag("--version", "coverset " COVERSET_VERSION, "Show the version.")
      ->group("Options");
  app.require_subcommand(0, 1)->group("Commands");
  const std::vector<std::pair<CLI::App*, Command>> commands{
      {&add_split(app, arguments), run_split},
      {&add_label(app, arguments), run_label},
      {&add_fit(app, arguments), run_fit},
      {&add_evaluate(app, arguments), run_evaluate},
      {&add_predict(app, arguments), run_predict},
      {&add_serve(app, arguments), run_serve},
      {&add_monitor(app, arguments), run_monitor},
      {&add_audit(app, arguments), run_audit},
      {&add_inspect(app, arguments), run_inspect},
      {&add_embed(app, arguments), run_embed},
      {&add_compare(app, arguments), run_compare},
      {&add_expert_train(app, arguments), run_expert_train}};
  try {
    app.parse(count, words);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return done;
  } catch (const CLI::ParseError& error) {
    report_bad_usage(app, error);
    return bad_usage;
  }
  for (const auto& [parser, command] : commands) {
    if (parser->parsed()) return run(command, arguments);
  }
  fmt::print(stderr, "{}", app.help());
  return bad_usage;
}

}  // namespace coverset::cli
