#pragma once

#include "reading_options.h"

// What several commands' options have in common.
namespace coverset::cli {

inline constexpr const char* data_forms =
    "a folder of images, slides, a manifest that lists them, or a table, .npz, .npy or .h5 of "
    "features or probabilities.";

/// A command whose help begins with examples, and then lists its common options.
struct Parser {
  Parser(CLI::App& parent, const std::string& name, const std::string& purpose,
         const std::string& examples)
      : app(*parent.add_subcommand(name, purpose)),
        common(app, "Common options"),
        more(app, "More options") {
    app.usage("Examples:\n" + examples);
    app.set_help_flag();
  }

  void path(const std::string& name, auto& field, const std::string& help) const {
    app.add_option(name, field, help)->required()->option_text(" ")->group("Arguments");
  }
  void predictor(Arguments& to) const {
    path("PREDICTOR", to.predictor, "A file that `fit` wrote.");
  }

  /// Call it last.
  CLI::App& finish(Arguments& to) const {
    const Section running(app, "Running");
    running.count("--threads", to.threads, "The most threads to use. [every core]", 1, 65'536);
    running.count("--seed", to.seed, "The seed of everything random. [0]", 0, UINT64_MAX);
    running.flag("--quiet", to.quiet, "Print only results, warnings and errors.");
    app.set_help_flag("-h,--help", "Show this help.")->group("Running");
    return app;
  }

  CLI::App& app;
  Section common;
  Section more;
};

inline CLI::Option* add_report(const Section& section, Arguments& to) {
  return section.value("--report", "FILE", to.report,
                       "Also write a report with plots, as one .html file.");
}

inline void add_outcome(const Section& section, Arguments& to) {
  section.repeated("--outcome", "NAME=CLASS,...", to.outcomes,
                   "Join classes that call for the same action, as in cancer=bcc,mel. It can be "
                   "repeated. The classes left over form `other`.");
}

inline void add_json(const Section& section, Arguments& to) {
  section.flag("--json", to.json, "Print JSON, for other programs to read.");
}

inline void add_source(const Section& section, Arguments& to) {
  section.value("--source", "NAME", to.reading.given.source,
                "The site that all rows come from, if the input has no source column.");
}

inline void add_fail_on_alarm(const Section& section, Arguments& to) {
  section.flag("--fail-on-alarm", to.deploy.needs_alarm,
               "Exit with status 3 if the guarantee seems not to apply.");
}

inline void add_ignore_groups(const Section& section, bool& to) {
  section.flag(
      "--ignore-groups", to,
      "Treat every row as another patient, to reproduce a paper. This can break the guarantee.");
}

inline void add_independent_groups(const Section& section, Arguments& to,
                                   const std::string& others) {
  section.flag("--independent-groups", to.independent_groups,
               "The same patient id here and in " + others + " does not mean the same patient.");
}

inline void add_port(const Section& section, Arguments& to) {
  section.count("--port", to.server.port,
                "The port to listen on, or 0 for any that is free. [8000]", 0, 65'535);
}

inline void add_access_options(CLI::App& app, Arguments& to) {
  const Section others(app, "Letting other machines ask");
  others.value("--host", "ADDRESS", to.server.host,
               "The address to listen on. Any but this machine's own needs a token. [127.0.0.1]");
  others.value("--token-file", "FILE", to.token_file,
               "A file that holds the token which clients must send. [the environment variable "
               "COVERSET_TOKEN]");
  others.repeated(
      "--allow-host", "NAME", to.server.allowed_hosts,
      "Another name by which clients call the server, such as a proxy's. It needs a token.");
}

inline void add_count(const Section& section, Count& to) {
  section.choice<Count>("--count", to,
                        "Whether each group or each image counts once in calibration. With images, "
                        "the guarantee is only approximate.");
}

inline void add_visual_weight(const Section& section, double& to) {
  section.value("--visual-weight", "G", to,
                "How much the solver ss-text weighs the images against the prompts. [1]");
}

}  // namespace coverset::cli
