// A ducker: it turns its first input down while its second, the sidechain, is loud.
#pragma once

#include <sincline/processor.hpp>

/// Its one parameter is the depth.
sincline::Processor make_ducker(std::int64_t rate);
