#include "host/audio_file/sndfile_support.hpp"

#include "host/os/files.hpp"

#include <algorithm>
#include <array>
#include <cstdio>
#include <mutex>
#include <shared_mutex>

namespace sincline::host {
namespace {

thread_local int open_error = SF_ERR_NO_ERROR;
thread_local std::array<char, 256> open_error_text{};  // MinGW cannot destroy a string here.
std::shared_mutex open_mutex;  // Inside the template, each way of opening would have its own.

/// libsndfile keeps the cause of a failed open in a global, which any other open overwrites.
/// So an open that fails is done again with no other beside it.
template <class Open>
Sndfile open_with(SF_INFO& info, Open open) {
    const QuietStderr quiet;
    const SF_INFO wanted = info;
    {
        const std::shared_lock shared{open_mutex};
        if (Sndfile handle{open()}) return handle;
    }
    const std::scoped_lock alone{open_mutex};
    info = wanted;
    Sndfile handle{open()};
    open_error = sf_error(nullptr);
    std::snprintf(open_error_text.data(), open_error_text.size(), "%s", sf_strerror(nullptr));
    return handle;
}

SndfileIo& io_of(void* user) {
    return *static_cast<SndfileIo*>(user);
}

}  // namespace

Sndfile open_sndfile(const Descriptor& file, SF_INFO& info) {
    info = {};
    return open_with(info, [&] {
        os::seek(file.get(), 0, SEEK_SET);
        // Some versions close the descriptor on failure whatever they are told, so it gets its own.
        return sf_open_fd(Descriptor::copy_of(file.get()).release(), SFM_READ, &info, SF_TRUE);
    });
}

Sndfile open_sndfile(const std::string& path, SF_INFO& info) {
    info = {};
    return open_with(info, [&] { return sf_open(path.c_str(), SFM_READ, &info); });
}

bool sndfile_was_unrecognised() noexcept {
    return open_error == SF_ERR_UNRECOGNISED_FORMAT;
}

std::string sndfile_error(SNDFILE* file) {
    std::string_view text = file ? sf_strerror(file) : open_error_text.data();
    for (const std::string_view prefix : {"Error : ", "Error: ", "Error. ", "System error : "}) {
        if (text.starts_with(prefix)) text.remove_prefix(prefix.size());
    }
    return std::string{text.substr(0, text.find_last_not_of(".\n ") + 1)};
}

/// An exception must not pass through C code, so it waits for check().
template <class Call>
sf_count_t SndfileIo::transfer(Call call) noexcept {
    if (error_) return 0;
    try {
        const auto count = static_cast<sf_count_t>(call());
        position_ += count;
        return count;
    } catch (...) {
        error_ = std::current_exception();
        return 0;
    }
}

Sndfile SndfileIo::open(int mode, SF_INFO& info) {
    SF_VIRTUAL_IO calls{
        .get_filelen = [](void* user) -> sf_count_t { return io_of(user).size(); },
        .seek = [](sf_count_t offset, int whence,
                   void* user) { return io_of(user).seek(offset, whence); },
        .read =
            [](void* bytes, sf_count_t count, void* user) {
                SndfileIo& io = io_of(user);
                const std::span room{static_cast<char*>(bytes), static_cast<std::size_t>(count)};
                // libmpg123 believes a size only if it can look for a tag there.
                if (io.size_factor_ > 1 && io.position_ + count == io.size()) {
                    std::ranges::fill(room, 0);
                    return io.transfer([&] { return count; });
                }
                return io.transfer([&] { return io.file_.read_at(io.position_, room, io.name_); });
            },
        .write =
            [](const void* bytes, sf_count_t count, void* user) {
                SndfileIo& io = io_of(user);
                io.transfer([&] {
                    io.file_.write_at(
                        io.position_,
                        {static_cast<const char*>(bytes), static_cast<std::size_t>(count)},
                        io.name_);
                    return count;
                });
                // The Vorbis encoder leaks once it has seen a failure, so only check() tells.
                return count;
            },
        .tell = [](void* user) -> sf_count_t { return io_of(user).position_; },
    };
    return open_with(info, [&] {
        position_ = 0;
        return sf_open_virtual(&calls, mode, &info, this);
    });
}

sf_count_t SndfileIo::seek(sf_count_t offset, int whence) noexcept {
    if (whence == SEEK_END) offset += size();
    if (whence == SEEK_CUR) offset += position_;
    if (offset < 0) return -1;
    position_ = offset;
    return position_;
}

std::int64_t SndfileIo::size() const noexcept {
    const auto status = os::status_of(file_.get());
    return status ? status->size * size_factor_ : 0;
}

void SndfileIo::check() const {
    if (error_) std::rethrow_exception(error_);
}

}  // namespace sincline::host
