#include "cli/flags/shared_flags.h"

#include "absl/strings/ascii.h"
#include "core/status.h"
#include "core/text.h"
#include "recommend/strategies.h"
#include "storage/versions/files.h"

namespace spare {

Flag JsonFlag(bool& json) { return {"--json", &json, "Print one JSON object"}; }

Flag StoreFlag(std::string& store) {
  return {.names = "--store",
          .value = &store,
          .help = "The folder of versions, or s3://BUCKET/PREFIX",
          .required = true};
}

Flag DeviceFlag(std::string& device) {
  device = "auto";
  return {"--device", &device, "cpu, cuda, or auto for the GPU where there is one"};
}

Flag ExactFlag(bool& exact) {
  return {"--exact", &exact, "Score every item, even if the version has neighbour lists"};
}

Flag ThreadsFlag(int& threads) {
  threads = AvailableThreads();
  return {.names = "--threads",
          .value = &threads,
          .help = "How many cores to use",
          .min = 1,
          .max = 1024};
}

Flag KeepFlag(int& keep, int least) {
  keep = 10;
  return {.names = "--keep",
          .value = &keep,
          .help =
              "Delete all but this many of the newest versions, the current one, the canary and "
              "the rollback target",
          .min = least};
}

std::vector<Flag> WithStateFlags(StateOptions& state, const std::vector<Flag>& others) {
  std::vector<Flag> flags = others;
  flags.insert(flags.end(),
               {{"--state", &state.location,
                 "Live item state: a folder, by default state/ in the store, or redis://HOST:PORT "
                 "to share it (rediss:// for TLS)"},
                {"--state-password-file", &state.password_file, "The password for that address"},
                {"--state-ca", &state.ca_file, "The authorities to trust for it, as PEM"}});
  return flags;
}

absl::StatusOr<std::string> ReadToken(const std::string& path) {
  absl::StatusOr<std::string> token = ReadFile(path);
  if (!token.ok()) return BadInput(token.status().message());
  absl::StripAsciiWhitespace(&*token);
  if (token->empty() || !std::ranges::all_of(*token, absl::ascii_isgraph))
    return BadInput(Printable(path), " must hold one token, in ASCII and without spaces");
  return token;
}

absl::StatusOr<std::string> VersionOrCurrent(const Store& store, const std::string& version) {
  if (version.empty()) return store.Current();
  return version;
}

Flag StrategyFlag(std::string& name) {
  return {"--strategy", &name,
          "next (the default), purchase, similar, bought_together, buy_again or trending"};
}

absl::StatusOr<v1::Strategy> ChooseStrategy(std::string_view name) {
  if (name.empty()) return v1::STRATEGY_NEXT;
  if (const std::optional<v1::Strategy> strategy = ParseStrategy(name)) return *strategy;
  return BadInput(
      "--strategy must be next, purchase, similar, bought_together, buy_again or trending, not ",
      Quoted(name));
}

}  // namespace spare
