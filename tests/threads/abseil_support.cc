#include "absl/synchronization/mutex.h"

// Under ThreadSanitizer, Abseil's header calls this, but its library was built without it.
#ifdef ABSL_HAVE_THREAD_SANITIZER
void absl::Mutex::Dtor() {}
#endif
