// `sincline devices`: lists where the work can run, and the audio devices.
#pragma once

namespace sincline::host {

void run_devices(bool as_json);

}  // namespace sincline::host
