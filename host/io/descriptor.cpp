#include "host/io/descriptor.hpp"

#include "host/io/file_error.hpp"
#include "host/os/files.hpp"

#include <vector>

namespace sincline::host {
namespace {

/// Calls write(rest, done) until all has gone.
template <class Write>
void write_all(std::string_view bytes, const std::string& name, Write write) {
    for (std::size_t done = 0; done < bytes.size();) {
        const std::int64_t count = write(bytes.substr(done), static_cast<std::int64_t>(done));
        if (count < 0) throw FileError::from_errno(name, "cannot write");
        done += static_cast<std::size_t>(count);
    }
}

}  // namespace

std::string scratch_name(const std::string& name) {
    return name + " (its working copy in " + os::scratch_folder() + ")";
}

Descriptor::~Descriptor() {
    if (fd_ >= 0) os::close(fd_);
}

Descriptor Descriptor::scratch(const std::string& name) {
    Descriptor file{os::open_scratch()};
    if (!file) throw FileError::from_errno(name, "cannot create");
    return file;
}

Descriptor Descriptor::copy_of(int fd) noexcept {
    return Descriptor{os::duplicate(fd)};
}

std::size_t Descriptor::read_some(std::span<char> bytes, const std::string& name) const {
    const std::int64_t count = os::read(fd_, bytes);
    if (count < 0) throw FileError::from_errno(name, "cannot read");
    return static_cast<std::size_t>(count);
}

std::size_t Descriptor::read_at(std::int64_t offset, std::span<char> bytes,
                                const std::string& name) const {
    std::size_t done = 0;
    while (done < bytes.size()) {
        const std::int64_t count =
            os::read_at(fd_, offset + static_cast<std::int64_t>(done), bytes.subspan(done));
        if (count < 0) throw FileError::from_errno(name, "cannot read");
        if (count == 0) break;
        done += static_cast<std::size_t>(count);
    }
    return done;
}

void Descriptor::write(std::string_view bytes, const std::string& name) const {
    write_all(bytes, name, [&](auto rest, auto) { return os::write(fd_, rest); });
}

void Descriptor::write_at(std::int64_t offset, std::string_view bytes,
                          const std::string& name) const {
    write_all(bytes, name,
              [&](auto rest, auto done) { return os::write_at(fd_, offset + done, rest); });
}

void Descriptor::append(std::string_view bytes, const std::string& name) const {
    write_all(bytes, name, [&](auto rest, auto) { return os::append(fd_, rest); });
}

void Descriptor::copy_rest_to(const Descriptor& target, const std::string& name,
                              const std::string& target_name) const {
    std::vector<char> buffer(1 << 16);
    while (const std::size_t count = read_some(buffer, name)) {
        target.write({buffer.data(), count}, target_name);
    }
}

}  // namespace sincline::host
