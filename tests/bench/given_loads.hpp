// The loads that wide.py draws, which a program runs in place of its own.
#pragma once

#include <cstdlib>
#include <sstream>
#include <string>

namespace sincline::bench {

/// Calls add(name, fields) for each line of SINCLINE_BENCH_LOADS, whose first word is the name.
/// False if that is not set.
template <class Add>
bool add_given_loads(Add add) {
    const char* given = std::getenv("SINCLINE_BENCH_LOADS");  // NOLINT(concurrency-mt-unsafe)
    if (given == nullptr) return false;
    std::istringstream lines{given};
    for (std::string line, name; std::getline(lines, line);) {
        std::istringstream fields{line};
        fields >> name;
        add(name, fields);
    }
    return true;
}

}  // namespace sincline::bench
