#pragma once

#include <sincline/chain.hpp>

struct sincline_chain {
    sincline::ChainSpec self;
};
