#include "cli/command_line.h"

#include <algorithm>
#include <cstdlib>
#include <list>
#include <string>
#include <vector>

#include "CLI/CLI.hpp"
#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "cli/output/log_format.h"
#include "cli/version.h"
#include "core/status.h"
#include "core/text.h"

namespace spare {
namespace {

// A verb with its flags declared to CLI11.
struct Declared {
  const Verb* verb;
  CLI::App* app;
  std::unique_ptr<Command> command;
  std::vector<Flag> flags;
  std::vector<CLI::Option*> options;  // One for each flag.
  std::string config_path;
  std::string log_format = "text";
};

CLI::Option* Declare(CLI::App& app, const Flag& flag) {
  const std::string help = flag.help + (flag.required ? " (required)" : "");
  const auto declare = [&]<typename T>(T* value) {
    if constexpr (std::is_same_v<T, bool>) {
      return app.add_flag(flag.names, *value, help);
    } else {
      CLI::Option* option = app.add_option(flag.names, *value, help)->type_name("");
      if (*value != T()) option->capture_default_str();
      if constexpr (std::is_same_v<T, int> || std::is_same_v<T, std::vector<int>>) {
        option->check(CLI::Range(flag.min, flag.max).description(""))->type_name("N");
      } else if constexpr (std::is_same_v<T, double>) {
        // Not a number is neither below the range nor above it.
        const auto check = [low = flag.min, high = flag.max](const std::string& text) {
          double number = 0;
          const bool fits = absl::SimpleAtod(text, &number) && number >= low && number <= high;
          return fits ? "" : absl::StrCat("must be a number from ", low, " to ", high);
        };
        option->check(check)->type_name("X");
      } else if (!option->get_positional()) {
        option->type_name("TEXT");
      }
      if constexpr (std::is_same_v<T, std::vector<int>>) option->delimiter(',');
      return option->allow_extra_args(false);  // Or a list would take the arguments after it.
    }
  };
  return std::visit(declare, flag.value);
}

// The arguments as CLI11 takes them: last first, and with its escape for any in square brackets,
// which it would split as a list.
std::vector<std::string> Arguments(int argc, const char* const* argv) {
  std::vector<std::string> arguments;
  for (int i = argc - 1; i > 0; --i) {
    const std::string_view given = argv[i];
    const size_t times = given.starts_with('[') && given.ends_with(']') ? 2 : 1;
    std::string& argument = arguments.emplace_back();
    for (const char c : given) argument.append(times, c);
  }
  return arguments;
}

// The flag's name in a configuration file: "time-format" for --time-format.
std::string KeyOf(const CLI::Option& option) {
  return option.get_positional() ? "" : option.get_single_name();
}

std::string KeyOf(const CLI::ConfigItem& item) {
  return absl::StrReplaceAll(item.name, {{"_", "-"}});
}

std::string_view SectionOf(const Verb& verb) { return verb.group.empty() ? verb.name : verb.group; }

// A key at the top is for every verb that has the flag, and one under [VERB] for that verb alone.
bool Applies(const CLI::ConfigItem& item, const Verb& verb, const CLI::Option& option) {
  const bool in_scope =
      item.parents.empty() || (item.parents.size() == 1 && item.parents[0] == SectionOf(verb));
  return in_scope && KeyOf(item) == KeyOf(option);
}

absl::StatusOr<std::vector<CLI::ConfigItem>> ReadConfig(const std::string& path,
                                                        const std::list<Declared>& all) {
  if (path.empty()) return std::vector<CLI::ConfigItem>();
  std::vector<CLI::ConfigItem> items = CLI::ConfigTOML().from_file(path);
  std::erase_if(items, [](const auto& item) { return item.name == "++" || item.name == "--"; });
  for (const CLI::ConfigItem& item : items) {
    const auto takes_it = [&](const Declared& declared) {
      return std::ranges::any_of(declared.options, [&](const CLI::Option* option) {
        return Applies(item, *declared.verb, *option);
      });
    };
    if (std::ranges::none_of(all, takes_it)) {
      return BadInput(Printable(path), ": there is no flag ", Quoted(item.fullname()));
    }
  }
  return items;
}

std::vector<std::string> FromEnvironment(std::string_view key) {
  const std::string name = "SPARE_" + absl::AsciiStrToUpper(absl::StrReplaceAll(key, {{"-", "_"}}));
  const char* value = std::getenv(name.c_str());
  if (value == nullptr || *value == '\0') return {};
  return {value};
}

// CLI11 could do this, but it prefers the file to the environment and ignores invalid variables.
absl::Status FillMissingFlags(Declared& chosen, const std::list<Declared>& all) {
  if (chosen.config_path.empty()) {
    for (const std::string& path : FromEnvironment("config")) chosen.config_path = path;
  }
  SPARE_ASSIGN_OR_RETURN(const auto items, ReadConfig(chosen.config_path, all));

  std::vector<CLI::Option*> missing;
  for (size_t i = 0; i < chosen.flags.size(); ++i) {
    const std::string rival(chosen.flags[i].yields_to);
    CLI::Option* option = chosen.options[i];
    if (option->empty() && !option->get_positional() &&
        (rival.empty() || chosen.app->count(rival) == 0)) {
      missing.push_back(option);
    }
  }
  for (CLI::Option* option : missing) {
    std::vector<std::string> values;
    for (const CLI::ConfigItem& item : items) {
      if (Applies(item, *chosen.verb, *option)) values = item.inputs;
    }
    if (auto given = FromEnvironment(KeyOf(*option)); !given.empty()) values = std::move(given);
    if (!values.empty()) option->add_result(values)->run_callback();
  }

  for (size_t i = 0; i < chosen.flags.size(); ++i) {
    const CLI::Option& option = *chosen.options[i];
    if (chosen.flags[i].required && (option.empty() || option.results().front().empty())) {
      return BadInput(chosen.flags[i].names, " is required; see --help");
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status RunCommandLine(std::span<const Verb> verbs, int argc, const char* const* argv) {
  CLI::App program("Recommends the next product to anonymous shoppers.", "spare");
  program.set_version_flag("--version", VersionText);
  program.require_subcommand(0, 1);
  std::list<Declared> all;
  for (const Verb& verb : verbs) {
    CLI::App* parent =
        verb.group.empty() ? &program : program.get_subcommand(std::string(verb.group));
    CLI::App* app = parent->add_subcommand(std::string(verb.name), std::string(verb.summary));
    if (verb.make == nullptr) continue;
    Declared& declared = all.emplace_back(&verb, app, verb.make());
    declared.flags = declared.command->Flags();
    declared.flags.push_back({"--log-format", &declared.log_format,
                              "text, or json for an object on each line of standard error"});
    for (const Flag& flag : declared.flags) declared.options.push_back(Declare(*app, flag));
    app->add_option("--config", declared.config_path, "A TOML file of further flags");
    app->footer("Any flag can also be set in the environment, as SPARE_STORE for --store.");
  }

  Declared* chosen = nullptr;
  try {
    program.parse(Arguments(argc, argv));
    for (Declared& declared : all) chosen = declared.app->parsed() ? &declared : chosen;
    if (chosen == nullptr) return BadInput("a command is needed\n\n", program.help());
    SPARE_RETURN_IF_ERROR(FillMissingFlags(*chosen, all));
  } catch (const CLI::Success& help_or_version) {
    program.exit(help_or_version);
    return absl::OkStatus();
  } catch (const CLI::ParseError& error) {
    return BadInput(Printable(absl::StripPrefix(error.what(), "spare: ")), "; see --help");
  }
  SPARE_RETURN_IF_ERROR(SetLogFormat(chosen->log_format));
  return Catching("unexpected error", [&] { return chosen->command->Run(); });
}

}  // namespace spare
