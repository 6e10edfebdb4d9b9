#include "cli/commands/stop_signal.h"

#include <semaphore.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>

namespace spare {
namespace {

// A handler, not sigwait: libraries start threads before main could block the signals in them.
sem_t stop_requested;

}  // namespace

void CatchStopSignals() {
  sem_init(&stop_requested, 0, 0);
  struct sigaction action = {};
  action.sa_handler = [](int /*signal*/) { RequestStop(); };
  action.sa_flags = static_cast<int>(SA_RESTART | SA_RESETHAND);
  sigaction(SIGTERM, &action, nullptr);
  sigaction(SIGINT, &action, nullptr);
}

void RequestStop() { sem_post(&stop_requested); }

void WaitForStopSignal() { TEMP_FAILURE_RETRY(sem_wait(&stop_requested)); }

}  // namespace spare
