// What became of a folder's files. Any thread may add to it.
#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <string>
#include <vector>

namespace sincline::host {

class Tally {
public:
    std::atomic<std::int64_t> converted = 0;
    std::atomic<std::int64_t> redone = 0;  ///< Of those converted, how many had an earlier output.
    std::atomic<std::int64_t> up_to_date = 0;

    /// `message` names the file and the cause.
    void fail(std::string message);

    /// `kind` is such as ".txt".
    void skip(const std::string& kind);

    [[nodiscard]] std::int64_t failures();

    /// Lists each failure, and then the counts.
    void report_all();

private:
    [[nodiscard]] std::string skipped_kinds() const;

    std::mutex mutex_;
    std::vector<std::string> failures_;
    std::map<std::string, std::int64_t> kinds_;
    std::int64_t skipped_ = 0;
};

}  // namespace sincline::host
