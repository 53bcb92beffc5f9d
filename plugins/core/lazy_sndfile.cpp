// Stands in for libsndfile, and loads it at the first call. So the plugin, and plain WAV files,
// need neither it nor its codecs.
#include "host/os/files.hpp"
#include "host/os/process.hpp"

#include <sincline/error.hpp>

#include <sndfile.h>

#include <filesystem>

namespace {

const sincline::host::os::Library& library() {
    static const auto* const loaded = new sincline::host::os::Library{"sndfile", 1};
    return *loaded;
}

template <class Function>
Function* find(const char* name) {
    if (void* address = library().find(name)) {
        return reinterpret_cast<Function*>(address);
    }
    throw sincline::Error{"it is not a plain WAV file, and other types need libsndfile installed"};
}

}  // namespace

#define REAL(name) find<decltype(name)>(#name)

SNDFILE* sf_open_fd(int fd, int mode, SF_INFO* info, int close_desc) {
    if (!library().failure().empty() && close_desc != 0) sincline::host::os::close(fd);
    return REAL(sf_open_fd)(fd, mode, info, close_desc);
}

SNDFILE* sf_open(const char* path, int mode, SF_INFO* info) {
    // On Windows, narrow text is in the code page of whichever program loaded the plugin.
    using Letter = std::filesystem::path::value_type;
    const char* name = sizeof(Letter) == 1 ? "sf_open" : "sf_wchar_open";
    return find<SNDFILE*(const Letter*, int, SF_INFO*)>(name)(std::filesystem::path{path}.c_str(),
                                                              mode, info);
}

SNDFILE* sf_open_virtual(SF_VIRTUAL_IO* calls, int mode, SF_INFO* info, void* user) {
    return REAL(sf_open_virtual)(calls, mode, info, user);
}

int sf_close(SNDFILE* file) {
    return REAL(sf_close)(file);
}

int sf_command(SNDFILE* file, int command, void* data, int size) {
    return REAL(sf_command)(file, command, data, size);
}

int sf_error(SNDFILE* file) {
    return REAL(sf_error)(file);
}

const char* sf_strerror(SNDFILE* file) {
    return REAL(sf_strerror)(file);
}

const char* sf_get_string(SNDFILE* file, int tag) {
    return REAL(sf_get_string)(file, tag);
}

sf_count_t sf_readf_double(SNDFILE* file, double* samples, sf_count_t frames) {
    return REAL(sf_readf_double)(file, samples, frames);
}

sf_count_t sf_seek(SNDFILE* file, sf_count_t frames, int whence) {
    return REAL(sf_seek)(file, frames, whence);
}
