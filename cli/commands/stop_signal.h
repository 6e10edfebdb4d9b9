#pragma once

namespace spare {

// From now on, SIGTERM and SIGINT no longer end the process at once. A second signal does.
void CatchStopSignals();

// Does what one of them would. Safe to call from any thread.
void RequestStop();

// Returns once one of them has arrived.
void WaitForStopSignal();

}  // namespace spare
