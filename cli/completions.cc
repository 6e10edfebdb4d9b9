#include "cli/completions.h"

#include <iostream>
#include <map>

#include "absl/strings/str_replace.h"
#include "absl/strings/substitute.h"
#include "core/status.h"
#include "core/text.h"

namespace spare {
namespace {

// $0 stands for the cases, which set `offers` by the command so far. Where a command's flags are on
// offer and the word is no flag, the shell completes a file's name.
constexpr char kBash[] = R"sh(_spare() {
  local so_far="$${COMP_WORDS[*]:1:COMP_CWORD-1} " word=$${COMP_WORDS[COMP_CWORD]} offers=
  case $$so_far in
$0  esac
  [[ $$offers == -* && $$word != -* ]] || mapfile -t COMPREPLY < <(compgen -W "$$offers" -- "$$word")
}
complete -o default -F _spare spare
)sh";

constexpr char kZsh[] = R"sh(#compdef spare
local so_far="$${words[2,CURRENT-1]} " offers=
case $$so_far in
$0esac
if [[ $$offers == -* && $$PREFIX != -* ]]; then _files; else compadd -- $${=offers}; fi
)sh";

class Completions : public Command {
 public:
  explicit Completions(std::span<const Verb> verbs) : verbs_(verbs) {}

  std::vector<Flag> Flags() override {
    return {{.names = "SHELL", .value = &shell_, .help = "bash or zsh", .required = true}};
  }

  absl::Status Run() override {
    if (shell_ != "bash" && shell_ != "zsh")
      return BadInput("SHELL must be bash or zsh, not ", Quoted(shell_));
    std::string cases;
    std::map<std::string_view, std::string> groups;
    for (const Verb& verb : verbs_) {
      absl::StrAppend(&groups[verb.group], verb.name, " ");
      if (verb.make == nullptr) continue;
      std::string flags = "--help --config --log-format";
      const std::unique_ptr<Command> command = verb.make();
      for (const Flag& flag : command->Flags()) {
        if (flag.names.starts_with('-'))
          absl::StrAppend(&flags, " ", absl::StrReplaceAll(flag.names, {{",", " "}}));
      }
      absl::StrAppend(&cases, "    '", verb.group, verb.group.empty() ? "" : " ", verb.name,
                      " '*) offers='", flags, "' ;;\n");
    }
    for (const auto& [group, names] : groups)
      absl::StrAppend(&cases, "    '", group, " ') offers='", names, "' ;;\n");
    std::cout << (shell_ == "bash" ? absl::Substitute(kBash, cases)
                                   : absl::Substitute(kZsh, cases));
    return absl::OkStatus();
  }

 private:
  std::span<const Verb> verbs_;
  std::string shell_;
};

}  // namespace

std::unique_ptr<Command> MakeCompletions(std::span<const Verb> verbs) {
  return std::make_unique<Completions>(verbs);
}

}  // namespace spare
