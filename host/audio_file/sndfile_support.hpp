// What the reader and the writer that use libsndfile have in common.
#pragma once

#include "host/io/descriptor.hpp"
#include "host/io/quiet_stderr.hpp"

#include <sndfile.h>

#include <exception>
#include <memory>

namespace sincline::host {

struct SndfileCloser {
    void operator()(SNDFILE* file) const noexcept { sf_close(file); }
};
using Sndfile = std::unique_ptr<SNDFILE, SndfileCloser>;

/// Opens a seekable file for reading, from its start. Null on failure, as are the other opens.
[[nodiscard]] Sndfile open_sndfile(const Descriptor& file, SF_INFO& info);

/// For the few types, such as VOX and raw GSM, that libsndfile knows by their extension alone.
[[nodiscard]] Sndfile open_sndfile(const std::string& path, SF_INFO& info);

/// Whether this thread's last open failed because the type is unknown.
[[nodiscard]] bool sndfile_was_unrecognised() noexcept;

/// libsndfile's latest error as a plain phrase. With null, that of this thread's last failed open.
[[nodiscard]] std::string sndfile_error(SNDFILE* file);

/// Gives libsndfile a file through our own system calls, since its codecs drop I/O errors.
class SndfileIo {
public:
    /// `file` must outlive this, and this must outlive what open() returns.
    SndfileIo(const Descriptor& file, std::string name) : file_{file}, name_{std::move(name)} {}

    /// Null on failure.
    [[nodiscard]] Sndfile open(int mode, SF_INFO& info);

    /// Has the file seem `factor` times as long. Reading still stops at its real end.
    void overstate_size(int factor) noexcept { size_factor_ = factor; }

    /// Throws the FileError of the first read or write that failed, if one has.
    void check() const;

    [[nodiscard]] std::int64_t position() const noexcept { return position_; }
    [[nodiscard]] std::int64_t size() const noexcept;

private:
    template <class Call>
    sf_count_t transfer(Call call) noexcept;
    sf_count_t seek(sf_count_t offset, int whence) noexcept;

    const Descriptor& file_;
    std::string name_;
    std::int64_t position_ = 0;
    int size_factor_ = 1;
    std::exception_ptr error_;
};

}  // namespace sincline::host
