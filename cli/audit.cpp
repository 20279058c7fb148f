#include "coverset/audit.h"

#include <fmt/format.h>

#include "commands.h"
#include "summary_text.h"

namespace coverset::cli {

void run_audit(const Arguments& arguments, const Listener& listener) {
  const Predictor predictor = Predictor::load(arguments.predictor);
  AuditOptions options{.sample = arguments.split.sample.value_or(AuditOptions::default_sample),
                       .seed = arguments.seed,
                       .independent_groups = arguments.independent_groups};
  if (!arguments.from.empty()) options.from = arguments.data_at(arguments.from);
  const Audit audit =
      workflow::audit(predictor, arguments.data, options, arguments.output, listener);
  if (arguments.quiet) return;
  std::string text =
      fmt::format("{} has {} of the {} logged cases, which are those of {} random patients.",
                  printable(arguments.output), audit.cases, audit.logged_cases, audit.patients);
  if (audit.earlier_cases > 0)
    text += fmt::format(" {} were there already, and keep their labels.", audit.earlier_cases);
  if (audit.own_cases > 0)
    text += fmt::format(" {} more cases are of the predictor's own patients, and were left out.",
                        audit.own_cases);
  text += " Label every case without looking at its answer, the easy ones too.";
  if (!audit.has_files)
    text += " The log names no files, so find each case by its id, or draw it anew with --from.";
  const auto word = [](const std::filesystem::path& path) {
    return printable(quoted_for_shell(path));
  };
  const std::string table = word(arguments.output);
  fmt::print("{}\nNext:\n", paragraph(text));
  if (audit.has_files) fmt::print("  coverset label {}\n", table);
  fmt::print("  coverset monitor {} {} --audit {}\n", word(arguments.predictor),
             word(arguments.data), table);
  fmt::print("  coverset fit {} -o NEW.cset\n", audit.has_files
                                                    ? "OLD-SUPPORT " + table
                                                    : "LOGGED-ROWS OLD-SUPPORT --labels " + table);
}

}  // namespace coverset::cli
