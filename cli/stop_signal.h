#pragma once

namespace spare {

// From now on, SIGTERM and SIGINT no longer end the process at once. A second signal does.
void CatchStopSignals();

// Returns once one of them has arrived.
void WaitForStopSignal();

}  // namespace spare
