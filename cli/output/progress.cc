#include "cli/output/progress.h"

#include <unistd.h>

#include <cmath>
#include <cstdint>
#include <iostream>
#include <optional>
#include <string>

#include "absl/strings/str_format.h"
#include "absl/time/clock.h"
#include "cli/output/log_format.h"
#include "indicators/progress_bar.hpp"

namespace spare {
namespace {

class ConsoleProgress : public Progress {
 public:
  void Begin(std::string_view phase, size_t steps) override {
    phase_ = phase;
    steps_ = steps;
    done_ = shown_ = 0;
    loss_ = 0;
    start_ = absl::Now();
    if (isatty(STDERR_FILENO) == 0 || IsLogJson()) return;
    namespace option = indicators::option;
    bar_.emplace(option::BarWidth{30}, option::Stream{std::cerr},
                 option::PrefixText{absl::StrFormat("%-12s", phase)}, option::ShowPercentage{true},
                 option::ShowElapsedTime{true}, option::ShowRemainingTime{true});
  }

  void Step(float loss) override {
    loss_ += loss;
    ++done_;
    const size_t updates = bar_ ? 100 : 5;
    if (done_ * updates / steps_ == shown_ * updates / steps_) return;
    const std::string mean =
        std::isnan(loss_)
            ? ""
            : absl::StrFormat("loss %.3f  ", loss_ / static_cast<double>(done_ - shown_));
    const size_t percent = 100 * done_ / steps_;
    if (bar_) {
      bar_->set_option(indicators::option::PostfixText{mean});
      bar_->set_progress(percent);
    } else {
      std::cerr << absl::StreamFormat("%-12s%3d%%  %s%.1f s\n", phase_, percent, mean,
                                      absl::ToDoubleSeconds(absl::Now() - start_));
    }
    shown_ = done_;
    loss_ = 0;
  }

 private:
  std::optional<indicators::ProgressBar> bar_;
  std::string phase_;
  size_t steps_ = 0;
  size_t done_ = 0;
  size_t shown_ = 0;
  double loss_ = 0;  // Summed over the steps since the last one shown.
  absl::Time start_;
};

}  // namespace

std::unique_ptr<Progress> MakeConsoleProgress() { return std::make_unique<ConsoleProgress>(); }

}  // namespace spare
