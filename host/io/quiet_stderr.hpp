// Silences standard error while it lives. libmpg123, ALSA and JACK print there, and the libraries
// through which we use them have no setting to stop it. Our own messages still get through.
#pragma once

namespace sincline::host {

class QuietStderr {
public:
    QuietStderr();
    ~QuietStderr();
    QuietStderr(const QuietStderr&) = delete;
    QuietStderr& operator=(const QuietStderr&) = delete;
};

}  // namespace sincline::host
